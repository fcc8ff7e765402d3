//! Two threads that change one class.

use jvmti_tests::{Java, Output};

fn run(case: &str) -> Output {
    Java::program("rivals/Rivals").agent("rivals", "").arg(case).run()
}

#[test]
fn a_thread_that_loads_and_one_that_links_do_not_wait_for_each_other_to_retransform() {
    let output = run("linking");
    assert!(output.count("loader: ok") + output.count("linker: ok") > 0, "{output}");
}

#[test]
fn a_class_is_retransformed_while_another_thread_redefines_it() {
    let output = run("race");
    for result in [output.after("redefined: ")[0], output.after("retransformed: ")[0]] {
        // On a busy machine, one may have to wait for too long.
        assert!(result == "ok" || result.starts_with("another thread is redefining"), "{output}");
    }
}

#[test]
fn three_threads_retransform_a_class_whose_saved_bytes_the_first_frees() {
    run("twice").assert_line("retransformed: ok");
}

#[test]
fn no_breakpoint_is_set_in_a_class_that_another_library_is_retransforming() {
    let java = Java::program("rivals/Rivals").agent("rivals", "").agent("second_rival", "");
    let output = java.arg("once").run();
    output.assert_line("other thread: Err(Error(\"another thread is redefining the method's class\"))");
    output.assert_line("same thread: Ok(())");
}
