//! Frames of code that javac does not write, and that passes verification.

use jvmti_tests::{Java, Scratch, jdk};

const OBJECT: &str = "Ljava/lang/Object;";

fn u16s(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u16).to_be_bytes()).collect()
}

fn attribute(name: usize, contents: &[u8]) -> Vec<u8> {
    [&u16s(&[name, 0, contents.len()]), contents].concat()
}

/// A class of version 49 with `static void m(long[])`, whose table of variables has only `slot` as a `recorded`.
fn class(code: &[u8], handler: Option<[usize; 3]>, (slot, recorded): (usize, &str)) -> Vec<u8> {
    let texts = ["T", "java/lang/Object", "m", "([J)V", "Code", "LocalVariableTable", recorded];
    let pool = texts.iter().flat_map(|text| [&[1], &u16s(&[text.len()])[..], text.as_bytes()].concat());
    let table = handler.map_or(u16s(&[0]), |[start, end, target]| u16s(&[1, start, end, target, 0]));
    let variables = attribute(6, &u16s(&[1, 0, code.len(), 3, 7, slot]));
    let body = [&u16s(&[4, 2, 0, code.len()]), code, &table, &u16s(&[1]), &variables].concat();
    let rest =
        [vec![7, 0, 1, 7, 0, 2], u16s(&[0x21, 8, 9, 0, 0, 1, 9, 3, 4, 1]), attribute(5, &body), u16s(&[0])];
    u16s(&[0xcafe, 0xbabe, 0, 49, 10]).into_iter().chain(pool).chain(rest.concat()).collect()
}

#[track_caller]
fn assert_changed(class: &[u8], options: &str, outcome: &str) {
    let scratch = Scratch::new();
    let file = scratch.path().join("T.class");
    std::fs::write(&file, class).unwrap();
    let output = Java::program("crafted/Crafted").arg(&file).agent("crafted", options).run();
    assert!(output.assert_line("returned").after("changed: ")[0].contains(outcome), "{output}");
    // A hook that heard of a check's look-up could change its result.
    output.assert_line("looked up: Crafted").assert_lacks("looked up: [J");
}

/// From JDK 18 on, reflection calls through a method handle.
fn popped(outcome: &str) -> &str {
    if jdk().version() < 18 { outcome } else { "through a method handle" }
}

#[test]
fn a_parameter_keeps_its_declared_type_after_its_last_use() {
    // aload_0, arraylength, pop, return
    let class = class(&[0x2a, 0xbe, 0x57, 0xb1], None, (0, OBJECT));
    assert_changed(&class, "at=3,slot=0", "does not fit long[]");
}

#[test]
fn a_frame_that_may_have_been_popped_keeps_the_types_of_its_parameters() {
    // aconst_null, astore_0, return
    let class = class(&[1, 0x4b, 0xb1], None, (0, OBJECT));
    assert_changed(&class, "at=2,slot=0", "ok");
    assert_changed(&class, "at=2,slot=0,other", "does not fit long[]");
}

#[test]
fn a_thread_that_has_yet_to_leave_its_frame_takes_no_second_request() {
    // It is "already about to leave its frame", or if it has woken, it "was suspended in native code".
    assert_changed(&class(&[0, 0xb1], None, (0, "[J")), "at=0,twice", "the thread ");
}

#[test]
fn a_return_address_is_neither_overwritten_nor_passed_on() {
    // jsr 4, return, astore, nop, ret
    let subroutine = |slot| [0xa8, 0, 4, 0xb1, 0x4b + slot, 0, 0xa9, slot];
    assert_changed(&class(&subroutine(1), None, (1, "I")), "at=5,slot=1,number", "it has a subroutine");
    assert_changed(&class(&subroutine(0), None, (1, "I")), "at=5", popped("it has a subroutine"));
}

#[test]
fn a_handler_that_a_jump_also_reaches_is_followed() {
    // aload_0, astore_1, aload_0, ifnonnull 10, aconst_null, goto 12; 10: aconst_null, athrow;
    // 12: pop, aload_1, arraylength, pop, return
    let code = [0x2a, 0x4c, 0x2a, 0xc7, 0, 7, 1, 0xa7, 0, 5, 1, 0xbf, 0x57, 0x2b, 0xbe, 0x57, 0xb1];
    assert_changed(&class(&code, Some([10, 12, 12]), (1, OBJECT)), "at=10,slot=1", "does not fit an array");
}

#[test]
fn a_lock_that_is_taken_further_down_is_noticed() {
    // goto 6; 3: aload_0, monitorexit, return; 6: aload_0, monitorenter, goto 3
    let code = [0xa7, 0, 6, 0x2a, 0xc3, 0xb1, 0x2a, 0xc2, 0xa7, 0xff, 0xfb];
    // Where the checks pass, the JVM refuses a frame whose caller is native.
    let outcome = if jdk().version() < 17 { "while it gives up its lock" } else { popped("PopFrame failed") };
    assert_changed(&class(&code, None, (0, "[J")), "at=3", outcome);
}
