//! Breakpoints and search paths, while a class is being loaded or redefined.

mod hazards;

use jvmti_tests::{Java, is_skipped_before};

#[test]
fn no_breakpoint_is_set_in_a_class_that_another_thread_is_redefining() {
    let output = Java::program("redefinition/Redefined").arg("shifting").agent("redefinition", "").run();
    output.assert_line("same class: Err(Error(\"another thread is redefining the method's class\"))");
    for allowed in ["other class", "same thread", "afterwards"] {
        output.assert_line(&format!("{allowed}: Ok(())"));
    }
    output.assert_line("shifting gave 1");
}

#[test]
fn no_version_of_a_method_runs_the_quickened_instruction_of_another() {
    let output = Java::program("redefinition/Redefined").arg("quickened").agent("redefinition", "").run();
    output
        .assert_line("quickened gave 42")
        .assert_line("field before: Ok(())")
        .assert_line("store after: Ok(())");
    output.assert_contains("field after: Err(Some(");
}

#[test]
fn the_class_path_is_not_changed_while_a_class_of_the_jdk_loads() {
    let output = Java::program("redefinition/Redefined").arg("loading").agent("redefinition", "").run();
    output
        .assert_line("java.util.zip.Adler32 is too early: true")
        .assert_line("Redefined$Late is too early: false");
}

#[test]
fn no_breakpoint_is_shared_with_an_old_version_whose_instructions_differ() {
    let output = Java::program("redefinition/Redefined").arg("changed").agent("redefinition", "").run();
    output.assert_line("woven: Err(Some(INVALID_LOCATION))").assert_line("restored: Ok(())");
    output
        .assert_line("woven and then unchanged: Err(Some(INVALID_LOCATION))")
        .assert_line("changed gave 22");
}

#[test]
fn the_class_path_is_not_changed_in_an_allocation_which_may_be_part_of_a_load() {
    let output = Java::program("redefinition/Redefined").arg("allocating").agent("redefinition", "").run();
    output.assert_line("an allocation is too early: true");
}

#[test]
fn a_change_of_a_module_does_not_need_a_class_that_it_is_itself_loading() {
    if is_skipped_before(9) {
        return;
    }
    let output = Java::program("redefinition/Redefined").arg("opening").agent("redefinition", "").run();
    output.assert_line("opened: Ok(())").assert_line("opening gave done");
}
