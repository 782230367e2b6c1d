//! Stars under gravity, in units where the constant of gravitation and the total mass are 1.

use glam::{Vec3, Vec4, vec3};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use warpway::Element;

/// The time from one step to the next.
pub const STEP: f32 = 1.0 / 64.0;
/// Gravity levels off within this distance, where a step would be too long to follow it.
const SOFTENING: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct Body {
    pub position: Vec3,
    pub mass: f32,
    pub velocity: Vec3,
}

/// What all bodies together do at one place.
#[derive(Clone, Copy, Default, Element)]
pub struct Field {
    acceleration: Vec3,
    potential: f32,
}

impl Field {
    /// This field at `place`, with that of one more [`Body::source`].
    pub fn with(self, place: Vec3, source: Vec4) -> Field {
        let offset = source.truncate() - place;
        let closeness = (offset.length_squared() + SOFTENING * SOFTENING).sqrt().recip();
        // A body does not feel itself.
        let depth = if offset.length_squared() > 0.0 { source.w * closeness } else { 0.0 };
        Field {
            acceleration: self.acceleration + offset * (depth * closeness * closeness),
            potential: self.potential - depth,
        }
    }
}

/// A leapfrog step is `leave`, then the new field, then `arrive`.
impl Body {
    /// All that other bodies feel of this one: its position and mass.
    pub fn source(&self) -> Vec4 {
        self.position.extend(self.mass)
    }

    pub fn leave(&mut self, field: Field) {
        self.arrive(field);
        self.position += self.velocity * STEP;
    }

    pub fn arrive(&mut self, field: Field) {
        self.velocity += field.acceleration * (STEP / 2.0);
    }

    /// The body's share of the total.
    pub fn energy(&self, field: Field) -> f64 {
        f64::from(0.5 * self.mass * (self.velocity.length_squared() + field.potential))
    }
}

/// Two spinning discs that are about to meet. Even bodies are of one, and odd ones of the other.
pub fn galaxies(count: usize) -> Vec<Body> {
    let mut random = SmallRng::seed_from_u64(7);
    let body = |at: usize| {
        // Each disc has a heavy core, around which its stars go in circles.
        let (mass, radius) = match at {
            0 | 1 => (0.45, 0.0),
            _ => (0.1 / (count - 2) as f32, 0.03 + 0.97 * random.random::<f32>()),
        };
        let (sine, cosine) = (random.random::<f32>() * std::f32::consts::TAU).sin_cos();
        let pull = (0.45 + 0.05 * radius) * (radius * radius + SOFTENING * SOFTENING).powf(-1.5);
        let side = if at.is_multiple_of(2) { 1.0 } else { -1.0 };
        Body {
            position: radius * vec3(cosine, sine, 0.02 * side) + side * vec3(1.6, 0.0, 0.0),
            mass,
            velocity: radius * pull.sqrt() * vec3(-sine, cosine, 0.0)
                + side * vec3(-0.2, 0.24, 0.0),
        }
    };
    (0..count).map(body).collect()
}

/// The same simulation on the host, one body after another. Returns the energy at its end.
pub fn simulate(bodies: &mut [Body], steps: usize) -> f64 {
    let fields_of = |bodies: &[Body]| -> Vec<Field> {
        let sources = bodies.iter().map(Body::source);
        let at = |place| sources.clone().fold(Field::default(), |sum, it| sum.with(place, it));
        bodies.iter().map(|body| at(body.position)).collect()
    };
    let mut fields = fields_of(bodies);
    for _ in 0..steps {
        bodies.iter_mut().zip(&fields).for_each(|(body, &field)| body.leave(field));
        fields = fields_of(bodies);
        bodies.iter_mut().zip(&fields).for_each(|(body, &field)| body.arrive(field));
    }
    bodies.iter().zip(fields).map(|(body, field)| body.energy(field)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_comes_round_after_keplers_period() {
        let softened = (4.0 + SOFTENING * SOFTENING).sqrt();
        let speed = softened.powf(-1.5);
        let body =
            |side| Body { position: side * Vec3::X, mass: 0.5, velocity: side * speed * Vec3::Y };
        let mut pair = [body(1.0), body(-1.0)];
        let energy = simulate(&mut pair, (std::f32::consts::TAU / speed / STEP).round() as usize);
        assert!(pair[0].position.distance(Vec3::X) < 0.01, "{pair:?}");
        assert!((energy as f32 - (0.5 * speed * speed - 0.25 / softened)).abs() < 1e-5);
    }

    #[test]
    fn galaxies_keep_their_energy() {
        let [before, after] = [0, 200].map(|steps| simulate(&mut galaxies(40), steps));
        assert!((after / before - 1.0).abs() < 1e-3, "from {before} to {after}");
    }
}
