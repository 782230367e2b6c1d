//! What each target makes of small modules, where running them would not show it.

mod cpu;
mod metal;
mod opencl;
