//! What the containers of GCC's C++ library call outside their headers. Each routine has the mangled name of the function
//! for which it stands in, and works on the layout that those headers give.

mod hash;
mod list;
mod string;
mod tree;
