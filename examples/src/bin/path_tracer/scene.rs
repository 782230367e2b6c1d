//! What the picture shows.

use glam::{Vec3, vec3};

use crate::trace::{Camera, Material, Sphere};

pub fn camera(width: usize, height: usize) -> Camera {
    let (eye, target) = (vec3(0.6, 3.3, 11.0), vec3(0.0, 0.5, 0.5));
    Camera { eye, target, field: 9.2, aperture: 0.13, width, height }
}

/// Three large spheres in a ring of small ones.
pub fn spheres() -> Vec<Sphere> {
    let on_floor = |x, z, radius, material| Sphere { centre: vec3(x, radius, z), radius, material };
    let glass = Material::Glass { index: 1.5 };
    let gold = Material::Metal { tint: vec3(0.95, 0.68, 0.28), roughness: 0.05 };
    let large = [
        on_floor(-2.15, -0.2, 1.0, Material::Glazed(vec3(0.65, 0.04, 0.03))),
        on_floor(0.0, 0.5, 1.0, glass),
        on_floor(2.15, -0.2, 1.0, gold),
    ];
    let ring = (0..18).map(|at| {
        let angle = at as f32 / 18.0 * std::f32::consts::TAU;
        let hue = Vec3::from([0.0, 2.1, 4.2].map(|phase| 0.5 + 0.45 * (2.0 * angle + phase).cos()));
        let material = match (at, at % 4) {
            (10 | 17, _) => Material::Lamp(vec3(9.0, 4.5, 1.5)),
            (_, 0) => Material::Glazed(hue * hue),
            (_, 1) => Material::Metal { tint: 0.45 + 0.5 * hue, roughness: 0.0 },
            (_, 2) => glass,
            _ => Material::Clay(hue * hue),
        };
        on_floor(3.8 * angle.cos(), 2.9 * angle.sin(), 0.3, material)
    });
    large.into_iter().chain(ring).collect()
}
