//! What NVIDIA's kernels now say with a calling convention and attributes, they used to say in the
//! list `nvvm.annotations`. libNVVM also wants to be told the version of the IR.

use warpway_llvm::Value;

use super::Writer;
use crate::Version;
use crate::error::Result;

pub(super) const KERNEL: u32 = 71;
pub(super) const DEVICE: u32 = 72;

/// Each attribute, with the key of its annotation. Those of three dimensions end in `x`, `y`, `z`.
const BOUNDS: [(&str, &str, &[&str]); 6] = [
    ("nvvm.maxntid", "maxntid", &["x", "y", "z"]),
    ("nvvm.reqntid", "reqntid", &["x", "y", "z"]),
    ("nvvm.cluster_dim", "cluster_dim_", &["x", "y", "z"]),
    ("nvvm.maxclusterrank", "maxclusterrank", &[""]),
    ("nvvm.minctasm", "minctasm", &[""]),
    ("nvvm.maxnreg", "maxnreg", &[""]),
];

impl<'m> Writer<'_, 'm> {
    pub(super) fn add_nvvm_annotations(&mut self) -> Result<()> {
        for function in self.module.functions() {
            if function.convention() == KERNEL {
                self.annotate(function, "kernel", 1)?;
            }
            for (attribute, key, dimensions) in BOUNDS {
                let values = function.text_attribute(attribute).unwrap_or_default();
                for (value, dimension) in values.split(',').flat_map(str::parse).zip(dimensions) {
                    self.annotate(function, &format!("{key}{dimension}"), value)?;
                }
            }
        }
        if self.version == Version::V7 && self.module.named_metadata("nvvmir.version").is_empty() {
            // Version 2.0 of the IR, and 3.1 of its debug information.
            let numbers = [2, 0, 3, 1].map(|it| self.value_node(self.module.i32(it)).map(Some));
            let version = self.nodes.tuple(&numbers.into_iter().collect::<Result<Vec<_>>>()?);
            self.nodes.list("nvvmir.version", [version]);
        }
        Ok(())
    }

    fn annotate(&mut self, function: Value<'m>, key: &str, value: u32) -> Result<()> {
        let key = self.nodes.text(key.as_bytes());
        let members = [self.value_node(function)?, key, self.value_node(self.module.i32(value))?];
        let annotation = self.nodes.tuple(&members.map(Some));
        self.nodes.list("nvvm.annotations", [annotation]);
        Ok(())
    }
}
