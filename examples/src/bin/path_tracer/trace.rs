//! Following light backwards, from the camera through spheres on a tiled floor to the sky.
//!
//! This needs only arithmetic and square roots, so every device gives the host's bits.

use std::ops::Range;

use glam::{Vec3, vec3};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use warpway::Element;

const MOST_BOUNCES: usize = 10;
/// A ray ignores what is nearer, so that rounding cannot make it hit the surface that it left.
const NEAREST: f32 = 1e-3;

#[derive(Clone, Copy, Element)]
pub enum Material {
    Clay(Vec3),
    /// Clay under a clear coat.
    Glazed(Vec3),
    Metal {
        tint: Vec3,
        roughness: f32,
    },
    Glass {
        index: f32,
    },
    Lamp(Vec3),
}

#[derive(Clone, Copy, Element)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub material: Material,
}

/// The direction has length 1.
#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: Vec3,
    /// The point that is in focus, in the middle of the picture.
    pub target: Vec3,
    /// The picture's width at the target.
    pub field: f32,
    /// The radius of the lens.
    pub aperture: f32,
    pub width: usize,
    pub height: usize,
}

impl Camera {
    /// The light along some of a pixel's paths, summed.
    pub fn expose(&self, pixel: usize, paths: Range<usize>, spheres: &[Sphere]) -> Vec3 {
        let mut random = SmallRng::seed_from_u64((paths.start << 40 ^ pixel) as u64);
        let right = (self.target - self.eye).cross(Vec3::Y).normalize();
        let up = right.cross(self.target - self.eye).normalize();
        let x = (pixel % self.width) as f32 - self.width as f32 / 2.0;
        let y = self.height as f32 / 2.0 - (pixel / self.width) as f32;
        let path = |_| {
            let offset = right * (x + random.random::<f32>()) + up * (y - random.random::<f32>());
            let focus = self.target + offset * (self.field / self.width as f32);
            let lens = on_sphere(&mut random) * self.aperture;
            let origin = self.eye + right * lens.x + up * lens.y;
            follow(Ray { origin, direction: (focus - origin).normalize() }, spheres, &mut random)
        };
        paths.map(path).sum()
    }
}

/// The light that arrives along `ray`, by one random path.
fn follow(mut ray: Ray, spheres: &[Sphere], random: &mut SmallRng) -> Vec3 {
    let mut filter = Vec3::ONE;
    for _ in 0..MOST_BOUNCES {
        let Some((point, normal, material)) = ray.hit(spheres) else {
            return filter * sky(ray.direction);
        };
        let (incoming, scattered) = (ray.direction, on_sphere(random));
        let (cosine, chance) = (-incoming.dot(normal), random.random::<f32>());
        let (tint, direction) = match material {
            Material::Lamp(light) => return filter * light,
            Material::Glazed(_) if chance < reflectance(cosine, 1.5) => {
                (Vec3::ONE, incoming.reflect(normal))
            }
            Material::Clay(tint) | Material::Glazed(tint) => (tint, normal + scattered),
            Material::Metal { tint, roughness } => {
                (tint, incoming.reflect(normal) + roughness * scattered)
            }
            Material::Glass { index } => {
                let (normal, ratio) =
                    if cosine > 0.0 { (normal, 1.0 / index) } else { (-normal, index) };
                let bent = incoming.refract(normal, ratio);
                let passes = bent != Vec3::ZERO && chance >= reflectance(cosine.abs(), index);
                (Vec3::ONE, if passes { bent } else { incoming.reflect(normal) })
            }
        };
        filter *= tint;
        ray = Ray { origin: point, direction: direction.normalize_or(normal) };
    }
    Vec3::ZERO
}

impl Ray {
    /// The first surface on the way: its point, outward normal and material.
    fn hit(self, spheres: &[Sphere]) -> Option<(Vec3, Vec3, Material)> {
        let to_floor = -self.origin.y / self.direction.y;
        let mut distance = if self.direction.y < 0.0 { to_floor } else { f32::INFINITY };
        let mut nearest = None;
        for sphere in spheres {
            if let Some(found) = self.distance_to(sphere).filter(|&found| found < distance) {
                (distance, nearest) = (found, Some(sphere));
            }
        }
        let point = self.origin + distance * self.direction;
        match nearest {
            Some(sphere) => Some((point, (point - sphere.centre).normalize(), sphere.material)),
            None => distance.is_finite().then(|| (point, Vec3::Y, floor(point))),
        }
    }

    fn distance_to(self, sphere: &Sphere) -> Option<f32> {
        let to_centre = sphere.centre - self.origin;
        let middle = to_centre.dot(self.direction);
        let square = sphere.radius * sphere.radius - to_centre.length_squared() + middle * middle;
        let half = (square > 0.0).then(|| square.sqrt())?;
        [middle - half, middle + half].into_iter().find(|&distance| distance > NEAREST)
    }
}

fn floor(point: Vec3) -> Material {
    let is_dark = (point.x.floor() as i32 ^ point.z.floor() as i32) & 1 == 1;
    Material::Glazed(if is_dark { vec3(0.09, 0.11, 0.15) } else { vec3(0.50, 0.48, 0.46) })
}

/// Dusk, with a wide sun: paths find a small one too seldom.
fn sky(direction: Vec3) -> Vec3 {
    let air = vec3(0.45, 0.42, 0.55).lerp(vec3(0.06, 0.14, 0.36), direction.y.max(0.0).sqrt());
    let sun = (direction.dot(vec3(-0.70, 0.62, 0.35)) - 0.86).clamp(0.0, 0.02) / 0.02;
    air + sun * vec3(6.0, 4.9, 3.6)
}

/// The share of light that a clear surface mirrors, by Schlick's approximation.
fn reflectance(cosine: f32, index: f32) -> f32 {
    let (head_on, slant) = ((index - 1.0) / (index + 1.0), 1.0 - cosine);
    head_on * head_on + (1.0 - head_on * head_on) * slant * slant * slant * slant * slant
}

/// A uniform direction, by Marsaglia's method.
fn on_sphere(random: &mut SmallRng) -> Vec3 {
    loop {
        let [x, y] = [(); 2].map(|()| 2.0 * random.random::<f32>() - 1.0);
        let square = x * x + y * y;
        if square < 1.0 {
            let scale = 2.0 * (1.0 - square).sqrt();
            return vec3(x * scale, y * scale, 1.0 - 2.0 * square);
        }
    }
}

/// A pixel for some light: highlights are compressed, and the gamma is 2.
pub fn develop(light: Vec3) -> [u8; 3] {
    light.to_array().map(|x| {
        let x = x * (x + 0.12) / (x * (x + 0.45) + 0.25);
        (255.0 * x.sqrt()).round() as u8
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOWN: Ray = Ray { origin: vec3(0.0, 9.0, 0.0), direction: Vec3::NEG_Y };

    fn ball(height: f32, material: Material) -> Sphere {
        Sphere { centre: Vec3::Y * height, radius: 1.0, material }
    }

    #[test]
    fn a_ray_stops_at_the_nearest_surface() {
        let spheres = [2.0, 6.0, 12.0].map(|height| ball(height, Material::Clay(Vec3::ONE)));
        let (point, normal, _) = DOWN.hit(&spheres).unwrap();
        assert_eq!((point, normal), (Vec3::Y * 7.0, Vec3::Y));
        assert_eq!(DOWN.hit(&[]).unwrap().0, Vec3::ZERO);
        assert!(Ray { direction: Vec3::X, ..DOWN }.hit(&spheres).is_none());
    }

    #[test]
    fn inside_a_lamp_each_material_gives_back_its_tint() {
        let lamp = Sphere { radius: 8.0, ..ball(9.0, Material::Lamp(Vec3::splat(2.0))) };
        let (tint, random) = (vec3(0.5, 0.25, 1.0), &mut SmallRng::seed_from_u64(1));
        for material in [Material::Clay(tint), Material::Metal { tint, roughness: 0.3 }] {
            assert_eq!(follow(DOWN, &[lamp, ball(5.0, material)], random), 2.0 * tint);
        }
        let glass = ball(5.0, Material::Glass { index: 1.5 });
        assert_eq!(follow(DOWN, &[lamp, glass], random), Vec3::splat(2.0));
    }

    #[test]
    fn directions_are_uniform() {
        let mut random = SmallRng::seed_from_u64(2);
        let all: Vec<_> = (0..10_000).map(|_| on_sphere(&mut random)).collect();
        assert!(all.iter().all(|direction| direction.is_normalized()));
        let mean = |of: fn(&Vec3) -> Vec3| all.iter().map(of).sum::<Vec3>() / all.len() as f32;
        assert!(mean(|&it| it).abs_diff_eq(Vec3::ZERO, 0.02));
        assert!(mean(|it| it * it).abs_diff_eq(Vec3::splat(1.0 / 3.0), 0.02));
    }
}
