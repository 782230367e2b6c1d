//! Copies between buffers and `ndarray`'s arrays. A buffer is always in row-major order.

use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use crate::{Buffer, Device, Element, Error, Result};

impl Device {
    /// A buffer with the elements of `array` in row-major order, whatever their order in memory.
    /// This needs the feature `ndarray`.
    ///
    /// ```
    /// use ndarray::{ArrayView2, array};
    ///
    /// let device = warpway::Device::open()?;
    /// let table = device.upload_array(&array![[1, 2, 3], [4, 5, 6]].t())?;
    /// let mut sums = device.zeros(3)?;
    /// device.tabulate(&mut sums, &table, |i, table| {
    ///     ArrayView2::from_shape((3, 2), table).unwrap().row(i).sum()
    /// })?;
    /// assert_eq!(sums.to_array(3)?, array![5, 7, 9]);
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn upload_array<T: Element, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<Buffer<T>> {
        if let Some(values) = array.as_slice() {
            return self.upload(values);
        }
        // A broadcast view can be far larger than its memory.
        let mut values = crate::buffer::host_vector(array.len())?;
        values.extend(array.iter().copied());
        self.upload(&values)
    }
}

impl<T: Element> Buffer<T> {
    /// As [`Buffer::to_vec`], with the elements as a row-major array of `shape`. This needs the
    /// feature `ndarray`.
    pub fn to_array<S: IntoDimension>(&self, shape: S) -> Result<Array<T, S::Dim>> {
        let shape = shape.into_dimension();
        Array::from_shape_vec(shape.clone(), self.to_vec()?).map_err(|_| {
            let (len, shape) = (self.len(), shape.slice());
            Error::Invalid(format!("{len} elements are not an array of shape {shape:?}"))
        })
    }
}
