//! Turns OpenCL's status codes into errors that say what to do.

use cl3::error_codes::*;

use crate::{Error, Result};

pub(super) trait Explain<T> {
    /// `action` completes "OpenCL could not".
    fn explain(self, action: &str) -> Result<T>;
}

impl<T> Explain<T> for std::result::Result<T, i32> {
    fn explain(self, action: &str) -> Result<T> {
        self.map_err(|status| {
            let (kind, advice) = advice(status);
            kind(format!("OpenCL could not {action} ({}): {advice}", error_text(status)))
        })
    }
}

fn advice(status: i32) -> (fn(String) -> Error, &'static str) {
    match status {
        DLOPEN_RUNTIME_LOAD_FAILED => {
            (Error::NoDevice, "OpenCL's loader was not found; install it and a driver")
        }
        DLOPEN_FUNCTION_NOT_AVAILABLE => {
            (Error::NoDevice, "install a loader for OpenCL 2.1 or later")
        }
        CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND => (
            Error::NoDevice,
            "install a driver, or set OCL_ICD_VENDORS to the folder that lists one",
        ),
        CL_DEVICE_NOT_AVAILABLE => {
            (Error::NoDevice, "the device is busy or has been reset; try again")
        }
        CL_COMPILER_NOT_AVAILABLE | CL_LINKER_NOT_AVAILABLE => {
            (Error::Driver, "install the driver's compiler")
        }
        CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            (Error::Limit, "there is too little memory; drop buffers, or lower WARPWAY_HEAP_SIZE")
        }
        CL_OUT_OF_RESOURCES => (
            Error::Limit,
            "use smaller groups, less shared memory or a lower WARPWAY_STACK_SIZE; some drivers also say this when a kernel leaves its buffers",
        ),
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            (Error::Limit, "use smaller groups")
        }
        CL_INVALID_GLOBAL_WORK_SIZE => (Error::Limit, "split the grid into several launches"),
        CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BINARY | CL_INVALID_BUILD_OPTIONS => (
            Error::Driver,
            "update the driver; if that does not help, report this to Warpway with the files of WARPWAY_DUMP",
        ),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST | CL_INVALID_COMMAND_QUEUE => (
            Error::Driver,
            "an earlier kernel probably crashed or ran for too long; open the device again",
        ),
        _ => (
            Error::Driver,
            "this is a fault of Warpway's or of the driver's; please report it, with the output of `clinfo`",
        ),
    }
}
