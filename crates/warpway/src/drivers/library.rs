//! Binding a vendor's library at run time, and calling it.

/// Declares `Library`, which has each of these C functions.
macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Library {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Library {
            /// Loads the first of `files` that is there, for good. The error names a function that it lacks.
            fn load(files: &[&str]) -> Option<std::result::Result<Library, &'static str>> {
                // SAFETY: these are a vendor's libraries, whose initialisers are sound.
                let open = |file: &&str| unsafe { libloading::Library::new(*file) }.ok();
                let library = std::mem::ManuallyDrop::new(files.iter().find_map(open)?);
                let bind = || Ok(Library {$(
                    // SAFETY: this is the type that the vendor's header gives the function, and
                    // the library is never closed.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }
                        .map_err(|_| stringify!($name))?,
                )*});
                Some(bind())
            }
        }
    };
}
pub(super) use functions;

/// Calls a function of the `library()` in scope, and names it if its `check` fails. With `or`, those
/// statuses give `false`.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        call!($function($($argument),*) or []).map(drop)
    };
    ($function:ident($($argument:expr),*) or $expected:expr) => {{
        // SAFETY: handles live as long as the `Queue` or `Kernel` that holds them, results go to
        // live variables, and ranges of memory are the caller's promise.
        let status = unsafe { (library().$function)($($argument),*) };
        match check(status, stringify!($function)) {
            Err(_) if $expected.contains(&status) => Ok(false),
            result => result.map(|()| true),
        }
    }};
}
pub(super) use call;
