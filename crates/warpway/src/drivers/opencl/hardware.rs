//! Which OpenCL devices there are, and what each can do.

use std::sync::Mutex;

use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, get_platform_data, get_platform_ids};
use cl3::types::{cl_device_id, cl_platform_id};
use warpway_image::SpirvCode;

use super::status::Explain;
use crate::{Error, Result};

const DENORMALS: &str = "denormals";

/// Each feature that a build may list, in words.
const FEATURES: [(&str, &str); 10] = [
    ("f64", "`f64` arithmetic (cl_khr_fp64)"),
    ("atomics64", "64-bit atomics (cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics)"),
    ("generic", "the generic address space"),
    ("globals", "program-scope global variables"),
    (DENORMALS, "subnormal `f32` numbers"),
    ("division", "correctly rounded `f32` division and square roots"),
    ("ordered-atomics", "atomics that acquire or release"),
    ("sequential-atomics", "sequentially consistent atomics"),
    ("fences", "fences for the whole device"),
    ("sequential-fences", "sequentially consistent fences"),
];

/// Those without which a device takes a kernel's build for `spirv:basic`.
const MADE_UP_FOR: [&str; 3] = ["f64", "generic", "division"];

#[derive(Clone)]
pub(super) struct Hardware {
    pub(super) id: cl_device_id,
    pub(super) platform_id: cl_platform_id,
    pub(super) name: String,
    pub(super) platform: String,
    pub(super) driver: String,
    pub(super) is_gpu: bool,
    /// Why it can run no kernel at all.
    pub(super) lack: Option<&'static str>,
    features: Vec<&'static str>,
    /// Whether the user has asked for it by name, and so takes it even if it flushes subnormals.
    is_named: bool,
    /// Whether exact division may be asked for, and so must be.
    pub(super) has_division_option: bool,
    /// Whether `-cl-std=CL3.0` is understood.
    pub(super) is_version_3: bool,
    pub(super) largest_allocation: u64,
    largest_variable: u64,
    argument_bytes: u64,
    pub(super) shared_bytes: u64,
    pub(super) group_extents: Vec<u64>,
    compute_units: u64,
}

/// An answer of up to 64 bits. A question that the device is too old for gives 0.
pub(super) fn number(answer: std::result::Result<Vec<u8>, i32>) -> u64 {
    answer.unwrap_or_default().iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
}

pub(super) fn text(answer: std::result::Result<Vec<u8>, i32>) -> String {
    String::from_utf8_lossy(&answer.unwrap_or_default()).trim_end_matches('\0').trim().to_owned()
}

/// Every device, GPUs and large ones first. There is at least one.
pub(super) fn all() -> Result<Vec<Hardware>> {
    // Loaders and drivers set themselves up in these calls, and not all do so under a lock.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = super::lock(&ALONE);
    let mut found = Vec::new();
    for platform in get_platform_ids().explain("list its platforms")? {
        let devices = get_device_ids(platform, CL_DEVICE_TYPE_ALL).unwrap_or_default();
        found.extend(devices.into_iter().map(|device| Hardware::of(platform, device)));
    }
    found.sort_by_key(|it| std::cmp::Reverse((it.is_gpu, it.compute_units)));
    if found.is_empty() {
        Err(cl3::error_codes::CL_DEVICE_NOT_FOUND).explain("find a device")
    } else {
        Ok(found)
    }
}

impl Hardware {
    fn of(platform_id: cl_platform_id, id: cl_device_id) -> Hardware {
        let ask = |question| get_device_data(id, question);
        let (extensions, floats) =
            (text(ask(CL_DEVICE_EXTENSIONS)), number(ask(CL_DEVICE_SINGLE_FP_CONFIG)));
        let has = |extension| extensions.split(' ').any(|it| it == extension);
        let is_version_2 = text(ask(CL_DEVICE_VERSION)).starts_with("OpenCL 2.");
        let has_division_option = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        // Before 3.0 nothing of this was optional.
        let can = |question, bits| is_version_2 || number(ask(question)) & bits == bits;
        let (atomics, fences) =
            (CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES);
        let features = [
            number(ask(CL_DEVICE_DOUBLE_FP_CONFIG)) != 0,
            has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
            is_version_2 || number(ask(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)) != 0,
            number(ask(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)) != 0,
            floats & CL_FP_DENORM != 0,
            // Intel's runtime for CPUs does not say so, but uses the processor's exact instructions.
            has_division_option || number(ask(CL_DEVICE_TYPE)) & CL_DEVICE_TYPE_CPU != 0,
            can(atomics, CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE),
            can(atomics, CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE),
            can(fences, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
            can(fences, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ];
        let essentials = [
            (text(ask(CL_DEVICE_IL_VERSION)).split(' ').any(|it| it == "SPIR-V_1.2"), "SPIR-V 1.2"),
            (
                number(ask(CL_DEVICE_SVM_CAPABILITIES)) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0,
                "shared virtual memory",
            ),
            (number(ask(CL_DEVICE_ADDRESS_BITS)) == 64, "64-bit addresses"),
            (number(ask(CL_DEVICE_ENDIAN_LITTLE)) != 0, "little-endian memory"),
            // The embedded profile may round towards zero, and lack infinities and 64-bit integers.
            (text(ask(CL_DEVICE_PROFILE)) == "FULL_PROFILE", "the full profile"),
        ];
        let extents = ask(CL_DEVICE_MAX_WORK_ITEM_SIZES).unwrap_or_default();
        Hardware {
            id,
            platform_id,
            name: text(ask(CL_DEVICE_NAME)),
            platform: text(get_platform_data(platform_id, CL_PLATFORM_NAME)),
            driver: text(ask(CL_DRIVER_VERSION)),
            is_gpu: number(ask(CL_DEVICE_TYPE)) & CL_DEVICE_TYPE_GPU != 0,
            lack: essentials.into_iter().find(|it| !it.0).map(|it| it.1),
            features: FEATURES
                .into_iter()
                .zip(features)
                .filter(|it| it.1)
                .map(|((name, _), _)| name)
                .collect(),
            is_named: false,
            has_division_option,
            is_version_3: !is_version_2,
            largest_allocation: number(ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
            largest_variable: number(ask(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)),
            argument_bytes: number(ask(CL_DEVICE_MAX_PARAMETER_SIZE)),
            shared_bytes: number(ask(CL_DEVICE_LOCAL_MEM_SIZE)),
            group_extents: extents.as_chunks().0.iter().map(|&it| u64::from_ne_bytes(it)).collect(),
            compute_units: number(ask(CL_DEVICE_MAX_COMPUTE_UNITS)),
        }
    }

    pub(super) fn named(self) -> Hardware {
        Hardware { is_named: true, ..self }
    }

    pub(super) fn description(&self) -> String {
        let flushes = if self.features.contains(&DENORMALS) { "" } else { ", flushes subnormals" };
        format!("{}, driver {}{flushes}", self.platform, self.driver)
    }

    pub(super) fn lacks(&self) -> Vec<&'static str> {
        let is_lacking = |name| !self.features.contains(name) && !MADE_UP_FOR.contains(name);
        FEATURES.iter().filter(|(name, _)| is_lacking(name)).map(|it| it.1).collect()
    }

    pub(super) fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    pub(super) fn is_pocl_on_cpu(&self) -> bool {
        self.is_pocl() && !self.is_gpu
    }

    /// Whether `part` is in the device's or the platform's name, in any case.
    pub(super) fn is_called(&self, part: &str) -> bool {
        [self.name.as_str(), &self.platform, if self.is_pocl() { "pocl" } else { "" }]
            .iter()
            .any(|name| name.to_lowercase().contains(&part.to_lowercase()))
    }

    /// Checks all that a module needs.
    pub(super) fn check_code(&self, kernel: &str, code: &SpirvCode) -> Result<()> {
        self.check_features(
            kernel,
            code.features.iter().chain(&code.orderings).map(String::as_str),
        )?;
        let sizes = [
            (code.argument_bytes(), self.argument_bytes, "arguments"),
            (code.largest_variable, self.largest_variable, "statics and constants"),
        ];
        // CPU runtimes state the least limits that OpenCL allows, and have none.
        match sizes.into_iter().find(|&(size, limit, _)| self.is_gpu && size > limit) {
            Some((size, limit, what)) => Err(Error::Limit(format!(
                "`{kernel}` has {size} bytes of {what}, past the limit of {limit} on {}; pass large \
                 values in a buffer",
                self.name
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn check_features<'a>(
        &self,
        kernel: &str,
        needed: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let in_words = |name| FEATURES.iter().find(|it| it.0 == name).map_or(name, |it| it.1);
        let has = |name: &&str| self.features.contains(name) || self.is_named && *name == DENORMALS;
        let missing: Vec<_> = needed.into_iter().filter(|it| !has(it)).map(in_words).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "`{kernel}` needs {}, which {} lacks; use another device",
            missing.join(" and "),
            self.name
        )))
    }
}

impl std::fmt::Display for Hardware {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "opencl:{} ({})", self.name, self.description())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_feature_is_named() {
        let device = Hardware {
            id: std::ptr::null_mut(),
            platform_id: std::ptr::null_mut(),
            name: "Small".into(),
            platform: "Portable Computing Language".into(),
            driver: String::new(),
            is_gpu: true,
            lack: None,
            features: vec!["generic"],
            is_named: false,
            has_division_option: false,
            is_version_3: true,
            largest_allocation: 0,
            largest_variable: 64,
            argument_bytes: 0,
            shared_bytes: 0,
            group_extents: Vec::new(),
            compute_units: 1,
        };
        assert!(device.is_called("SMA") && device.is_called("PoCL") && !device.is_called("large"));
        assert!(device.check_features("k", ["generic"]).is_ok());
        let error = device.check_features("k", ["generic", "f64"]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "`k` needs `f64` arithmetic (cl_khr_fp64), which Small lacks; use another device"
        );
        assert!(device.check_features("k", [DENORMALS]).is_err());
        assert!(device.clone().named().check_features("k", [DENORMALS]).is_ok());
        assert!(device.to_string().ends_with(", flushes subnormals)"));
        let refusal = |code| device.check_code("k", &code).unwrap_err().to_string();
        let fenced = SpirvCode { orderings: vec!["fences".into()], ..SpirvCode::default() };
        assert!(refusal(fenced).contains("needs fences for the whole device"));
        let large = SpirvCode { largest_variable: 65, ..SpirvCode::default() };
        assert!(refusal(large).contains("65 bytes of statics and constants, past the limit of 64"));
    }
}
