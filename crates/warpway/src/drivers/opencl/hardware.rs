//! Which OpenCL devices there are, and what each can do.

use std::sync::Mutex;

use cl3::device::*;
use cl3::platform::{CL_PLATFORM_NAME, get_platform_data, get_platform_ids};
use cl3::types::{cl_device_id, cl_platform_id};

use super::status::Explain;
use crate::{Error, Result};

/// Each feature that a build may list, in words.
const FEATURES: [(&str, &str); 6] = [
    ("f64", "`f64` arithmetic (cl_khr_fp64)"),
    ("atomics64", "64-bit atomics (cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics)"),
    ("generic", "the generic address space"),
    ("globals", "program-scope global variables"),
    ("denormals", "subnormal `f32` numbers"),
    ("division", "correctly rounded `f32` division and square roots"),
];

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
    /// Whether exact division may be asked for, and so must be.
    pub(super) has_division_option: bool,
    pub(super) largest_allocation: u64,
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
        let features = [
            number(ask(CL_DEVICE_DOUBLE_FP_CONFIG)) != 0,
            has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
            is_version_2 || number(ask(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)) != 0,
            number(ask(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)) != 0,
            floats & CL_FP_DENORM != 0,
            // Intel's runtime for CPUs does not say so, but uses the processor's exact instructions.
            has_division_option || number(ask(CL_DEVICE_TYPE)) & CL_DEVICE_TYPE_CPU != 0,
        ];
        let essentials = [
            (text(ask(CL_DEVICE_IL_VERSION)).split(' ').any(|it| it == "SPIR-V_1.2"), "SPIR-V 1.2"),
            (
                number(ask(CL_DEVICE_SVM_CAPABILITIES)) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0,
                "shared virtual memory",
            ),
            (number(ask(CL_DEVICE_ADDRESS_BITS)) == 64, "64-bit addresses"),
            (number(ask(CL_DEVICE_ENDIAN_LITTLE)) != 0, "little-endian memory"),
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
            has_division_option,
            largest_allocation: number(ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
            shared_bytes: number(ask(CL_DEVICE_LOCAL_MEM_SIZE)),
            group_extents: extents.as_chunks().0.iter().map(|&it| u64::from_ne_bytes(it)).collect(),
            compute_units: number(ask(CL_DEVICE_MAX_COMPUTE_UNITS)),
        }
    }

    /// Whether `part` is in the device's or the platform's name, in any case.
    pub(super) fn is_called(&self, part: &str) -> bool {
        // PoCL spells its name out.
        let short = if self.platform == "Portable Computing Language" { "pocl" } else { "" };
        [&self.name, &self.platform, short]
            .iter()
            .any(|name| name.to_lowercase().contains(&part.to_lowercase()))
    }

    pub(super) fn check_features(&self, kernel: &str, needed: &[String]) -> Result<()> {
        let in_words = |name: &String| {
            FEATURES.iter().find(|it| it.0 == name).map_or(name.clone(), |it| it.1.into())
        };
        let missing: Vec<_> = needed
            .iter()
            .filter(|it| !self.features.contains(&it.as_str()))
            .map(in_words)
            .collect();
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
            has_division_option: false,
            largest_allocation: 0,
            shared_bytes: 0,
            group_extents: Vec::new(),
            compute_units: 1,
        };
        assert!(device.is_called("SMA") && device.is_called("PoCL") && !device.is_called("large"));
        assert!(device.check_features("k", &["generic".into()]).is_ok());
        let error = device.check_features("k", &["generic".into(), "f64".into()]).unwrap_err();
        assert_eq!(
            error.to_string(),
            "`k` needs `f64` arithmetic (cl_khr_fp64), which Small lacks; use another device"
        );
    }
}
