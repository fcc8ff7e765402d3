//! Compares the Rust side of the C interface with the headers of the JDK under test, in both directions.
#![forbid(unsafe_code)]

mod abi {
    mod c_type;
    mod claims;
    mod conditions;
    mod constants;
    mod events;
    mod functions;
    mod header;
    mod types;
}
