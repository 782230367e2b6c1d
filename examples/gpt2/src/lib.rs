//! GPT-2, a token at a time: on a device, and with rayon to check that against.
#![forbid(unsafe_code)]

mod on_device;
mod on_host;
mod weights;

pub use on_device::OnDevice;
pub use on_host::OnHost;
pub use weights::Weights;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A model, with the keys and values of the tokens that it has read.
pub trait Model {
    /// Reads one more token, and returns the logit of each that may follow.
    fn read(&mut self, token: usize) -> Result<Vec<f32>>;
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub vocabulary: usize,
    /// The most tokens of a text.
    pub context: usize,
    /// The numbers that stand for a token, which the heads share among them.
    pub width: usize,
    pub heads: usize,
    /// What a normalisation adds to the variance.
    pub epsilon: f32,
}

impl Shape {
    fn check(&self, token: usize, position: usize) -> Result {
        if token >= self.vocabulary {
            Err(format!(
                "the model has {} tokens, and none with the number {token}",
                self.vocabulary
            )
            .into())
        } else if position >= self.context {
            Err(format!("the model reads at most {} tokens", self.context).into())
        } else {
            Ok(())
        }
    }
}

#[inline]
fn gelu(x: f32) -> f32 {
    // Half of one plus tanh(y) is the logistic function of 2y.
    x / (1.0 + (-2.0 * 0.797_884_6 * (x + 0.044_715 * x * x * x)).exp())
}
