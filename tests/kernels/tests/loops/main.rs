//! The prelude. Each program is compiled against rayon's and against ours, and must print the same.

mod borrowing;
mod buffers;
mod chains;
mod data;

/// Makes a test of each program, which is a block whose value is printed.
macro_rules! programs {
    ($($name:ident $body:block)*) => {$(
        #[test]
        fn $name() {
            let theirs = {
                use rayon::prelude::*;
                format!("{:?}", $body)
            };
            let ours = {
                use warpway::prelude::*;
                format!("{:?}", $body)
            };
            assert!(ours == theirs, "we print\n{ours:.2000}\nbut rayon prints\n{theirs:.2000}");
        }
    )*};
}

mod programs;
