//! Every test that starts a JVM. They share one binary, because linking takes longer than most tests.

mod harness;
