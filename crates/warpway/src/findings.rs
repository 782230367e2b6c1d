//! What a wait has found on the device, and passes on once the session is unlocked.

use std::sync::Arc;

use crate::fault::Record;
use crate::output::Text;
use crate::session::Loaded;
use crate::{Error, Result};

#[must_use]
pub(crate) struct Findings {
    /// What kernels have printed, the oldest first.
    pub(crate) texts: Vec<Arc<Text>>,
    /// A fault with its kernel, or why the wait has failed.
    pub(crate) fault: Result<Option<(Record, Arc<Loaded>)>>,
}

impl Findings {
    /// Shows the output and returns the fault. That takes the locks of the standard streams, and
    /// runs the program's own formatting code.
    pub(crate) fn report(self) -> Result<()> {
        self.texts.iter().for_each(|text| text.show());
        match self.fault? {
            Some((record, kernel)) => Err(Error::Fault(Box::new(record.explain(&kernel)))),
            None => Ok(()),
        }
    }
}
