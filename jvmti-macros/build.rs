//! Stops the build at the spec's first mistake. Found in a macro, it would be followed by an error for each use of
//! what that macro should have made.

fn main() {
    // A change to the spec rebuilds this script, which then runs again.
    println!("cargo::rerun-if-changed=build.rs");
    let checked = jvmti_spec::constants()
        .and_then(|_| jvmti_spec::events())
        .and_then(|_| jvmti_spec::synthetic())
        .and_then(|_| jvmti_spec::functions());
    if let Err(mistake) = checked {
        println!("cargo::error={mistake}");
    }
}
