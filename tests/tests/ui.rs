//! What the compiler says about an agent. Each file in `ui` has one mistake, and those in `ui/pass` have none.
//!
//! `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn each_mistake_is_explained_and_correct_agents_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui/*.rs");
    cases.pass("ui/pass/*.rs");
}
