//! Two galaxies meet. Every body pulls on every other, and a group of work items shares each tile
//! of bodies that it loads. `physics.rs` knows no device.
#![forbid(unsafe_code)]

mod physics;
mod plot;

use std::process::ExitCode;

use examples::{Options, progress, save};
use glam::Vec4;
use physics::{Body, Field};
use warpway::{Buffer, Device, Error, Group, Shared, Slot, global_id, kernel, local_index};

const USAGE: &str = "\
Simulates two galaxies that meet, and plots them and the drift of their energy as SVG.

  --bodies N      by default 4000
  --steps N       by default 500
  --output FILE   by default n_body.svg
  --check         simulate again on the host, which must give the same bits";

const TILE: usize = 128;

/// The field at each body. The grid is a whole number of tiles, so its last items may have no body.
#[kernel(group = [TILE])]
fn gravity(
    group: &mut Group,
    bodies: &[Body],
    mut out: Slot<Field>,
    mut tile: Shared<[Vec4; TILE]>,
) {
    // Past the last body there is no mass.
    let source = |at: usize| bodies.get(at).map_or(Vec4::ZERO, Body::source);
    let place = source(global_id()[0]).truncate();
    let mut field = Field::default();
    for first in (0..bodies.len()).step_by(TILE) {
        group.write(|writing| *tile.slot(writing) = source(first + local_index()));
        field = tile.read(group).iter().fold(field, |field, &source| field.with(place, source));
    }
    out.set(field);
}

struct Simulation {
    device: Device,
    bodies: Buffer<Body>,
    fields: Buffer<Field>,
    energies: Buffer<f64>,
}

impl Simulation {
    fn new(device: &Device, bodies: &[Body]) -> Result<Simulation, Error> {
        let (fields, energies) = (device.zeros(bodies.len())?, device.zeros(bodies.len())?);
        let mut simulation =
            Simulation { device: device.clone(), bodies: device.upload(bodies)?, fields, energies };
        simulation.find_fields()?;
        Ok(simulation)
    }

    fn find_fields(&mut self) -> Result<(), Error> {
        let items = self.bodies.len().next_multiple_of(TILE);
        gravity(&self.device, items, &self.bodies, &mut self.fields)
    }

    fn step(&mut self) -> Result<(), Error> {
        self.device.update(&mut self.bodies, &self.fields, |i, it, fields| it.leave(fields[i]))?;
        self.find_fields()?;
        self.device.update(&mut self.bodies, &self.fields, |i, it, fields| it.arrive(fields[i]))
    }

    fn energy(&mut self) -> Result<f64, Error> {
        let Simulation { device, bodies, fields, energies } = self;
        device.tabulate(energies, (&*bodies, &*fields), |i, (bodies, fields)| {
            bodies[i].energy(fields[i])
        })?;
        Ok(device.reduce(energies, |a, b| a + b)?.unwrap_or(0.0))
    }
}

fn main() -> ExitCode {
    examples::run(USAGE, simulate)
}

fn simulate(mut options: Options) -> examples::Result {
    let (count, steps) = (options.count("--bodies", 4000)?, options.count("--steps", 500)?);
    let (path, check) = (options.output("n_body.svg")?, options.check()?);

    let (device, mut start) = (Device::open()?, physics::galaxies(count));
    let mut simulation = Simulation::new(&device, &start)?;
    let mut energies = vec![simulation.energy()?];
    let ((), took) = device.time(|| {
        for step in 1..=steps {
            simulation.step()?;
            energies.push(simulation.energy()?);
            progress("steps", step, steps);
        }
        Ok(())
    })?;
    let bodies = simulation.bodies.to_vec()?;
    let drift: Vec<_> = energies.iter().map(|it| (it - energies[0]) / energies[0].abs()).collect();
    save(&path, plot::svg(&bodies, &drift).as_bytes())?;
    let rate = (count * count) as f64 * steps as f64 / took.as_secs_f64() / 1e9;
    println!("Plotted {path} on {device} in {took:.1?}, {rate:.2} billion pairs a second");
    println!("The energy drifted by {:.1e} of itself", drift[steps]);

    if check {
        let expected = physics::simulate(&mut start, steps);
        if let Some((found, expected)) = bodies.iter().zip(&start).find(|(a, b)| a != b) {
            return Err(format!("a body is {found:?}, but {expected:?} on the host").into());
        }
        // The host adds the shares in another order.
        if !(0.0..1e-12).contains(&(energies[steps] - expected).abs()) {
            return Err(
                format!("the energy is {}, but {expected} on the host", energies[steps]).into()
            );
        }
        println!("The host agrees");
    }
    Ok(())
}
