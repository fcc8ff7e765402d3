//! Forced returns, popped frames and changed locals: what HotSpot does not survive is refused.

mod moments;
mod places;

#[test]
fn no_frame_gets_an_object_of_the_jdk_that_is_unfinished() {
    for place in ["variable", "result"] {
        let output = jvmti_tests::Java::program("frames/Unfinished").arg(place).agent("frames", "").run();
        output.assert_contains("the constructor of this java.lang.String has not run").assert_line("got own");
    }
}
