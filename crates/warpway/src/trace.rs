//! Spans for the feature `tracing`. Without it they are nothing, and their fields are not computed.

/// Enters a span for the rest of the block. Each field is recorded as a `tracing::Value`.
macro_rules! span {
    ($name:literal $(, $field:ident = $value:expr)* $(,)?) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::debug_span!(target: "warpway", $name $(, $field = $value)*).entered();
    };
}

pub(crate) use span;
