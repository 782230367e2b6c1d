//! Draws shaded spheres as text, by way of a tree of bounding boxes. With `rayon` for `warpway` in its
//! import, this is a rayon program.
//!
//! ```text
//! ray_tracer [WIDTH]
//! ```

use warpway::prelude::*;

type Vector = [f32; 3];

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `a + b * scale`.
fn along(a: Vector, b: Vector, scale: f32) -> Vector {
    [0, 1, 2].map(|axis| a[axis] + b[axis] * scale)
}

fn unit(a: Vector) -> Vector {
    along([0.0; 3], a, 1.0 / dot(a, a).sqrt())
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vector,
    direction: Vector,
}

#[derive(Clone, Copy)]
struct Sphere {
    centre: Vector,
    radius: f32,
}

impl Sphere {
    fn distance(&self, ray: Ray) -> Option<f32> {
        let offset = along(self.centre, ray.origin, -1.0);
        let middle = dot(offset, ray.direction);
        let half = (self.radius * self.radius - dot(offset, offset) + middle * middle).sqrt();
        Some(middle - half).filter(|&distance| distance > 1e-3)
    }
}

enum Node {
    Leaf(Vec<Sphere>),
    Split { low: Vector, high: Vector, left: Box<Node>, right: Box<Node> },
}

impl Node {
    fn of(mut spheres: Vec<Sphere>, axis: usize) -> Node {
        if spheres.len() <= 2 {
            return Node::Leaf(spheres);
        }
        let corner = |side: f32, pick: fn(f32, f32) -> f32| {
            let edge =
                |axis: usize| spheres.iter().map(move |it| it.centre[axis] + side * it.radius);
            [0, 1, 2].map(|axis| edge(axis).reduce(pick).unwrap_or_default())
        };
        let (low, high) = (corner(-1.0, f32::min), corner(1.0, f32::max));
        spheres.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
        let rest = spheres.split_off(spheres.len() / 2);
        let [left, right] = [spheres, rest].map(|half| Box::new(Node::of(half, (axis + 1) % 3)));
        Node::Split { low, high, left, right }
    }

    fn hit(&self, ray: Ray) -> Option<(f32, &Sphere)> {
        let nearer = |a: &(f32, _), b: &(f32, _)| a.0.total_cmp(&b.0);
        match self {
            Node::Leaf(spheres) => {
                spheres.iter().filter_map(|it| Some((it.distance(ray)?, it))).min_by(nearer)
            }
            Node::Split { low, high, left, right } => {
                let (mut enters, mut leaves) = (0.0f32, f32::MAX);
                for axis in 0..3 {
                    let [a, b] =
                        [low, high].map(|it| (it[axis] - ray.origin[axis]) / ray.direction[axis]);
                    (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
                }
                (enters <= leaves)
                    .then(|| left.hit(ray).into_iter().chain(right.hit(ray)).min_by(nearer))?
            }
        }
    }
}

struct Scene {
    tree: Box<Node>,
    light: Vector,
    shades: String,
}

impl Scene {
    fn trace(&self, x: f32, y: f32) -> u8 {
        let ray = Ray { origin: [0.0, 0.0, -9.0], direction: unit([x, -y, 1.0]) };
        let Some((distance, sphere)) = self.tree.hit(ray) else { return b' ' };
        let point = along(ray.origin, ray.direction, distance);
        let is_lit = self.tree.hit(Ray { origin: point, direction: self.light }).is_none();
        let facing = dot(unit(along(point, sphere.centre, -1.0)), self.light);
        let brightness = if is_lit { facing.clamp(0.0, 0.999) } else { 0.0 };
        self.shades.as_bytes()[(brightness * self.shades.len() as f32) as usize]
    }
}

fn main() -> Result<(), std::num::ParseIntError> {
    let width = std::env::args()
        .nth(1)
        .map_or(Ok(78), |text| text.parse::<std::num::NonZero<usize>>().map(usize::from))?;
    let height = width.div_ceil(3);
    let sphere = |number: u8| {
        let turn = f32::from(number) * 0.7;
        let reach = 0.6 + f32::from(number) * 0.1;
        Sphere {
            centre: [turn.cos() * reach, turn.sin() * reach * 0.6, f32::from(number % 3)],
            radius: 0.3 + reach / 6.0,
        }
    };
    let tree = Box::new(Node::of((0..32).map(sphere).collect(), 0));
    let scene = Scene { tree, light: unit([-1.0, 1.0, -1.2]), shades: ".:-=+*#%@".into() };

    let mut pixels = vec![0; width * height];
    pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel =
                scene.trace(x as f32 / width as f32 - 0.5, (y as f32 / height as f32 - 0.5) * 0.66);
        }
    });
    pixels.chunks(width).for_each(|row| println!("{}", String::from_utf8_lossy(row).trim_end()));
    Ok(())
}
