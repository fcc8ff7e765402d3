//! Class files and prefixes that HotSpot accepts, and that would crash it in a redefinition.

use std::fs;

use jvmti_tests::{Java, Output, Scratch, is_skipped_before, jdk, platform};

const LDC: u8 = 0x12;
const ICONST_0: u8 = 0x03;
const IFNE: u8 = 0x9a;
const POP: u8 = 0x57;
const RETURN: u8 = 0xb1;
/// The first constant after those that each class has.
const FIRST: u8 = 13;
/// The first constant that `with_bootstraps` is given.
const GIVEN: u8 = FIRST + 5;

/// The class `T`, with `public static void go()`.
#[derive(Clone, Default)]
struct File {
    major: usize,
    constants: Vec<Vec<u8>>,
    /// What `go` does before it returns.
    code: Vec<u8>,
    /// Of the last method.
    stack_map: Option<Vec<u8>>,
    has_private_method: bool,
    /// The constant of its name, and its contents.
    attribute: Option<(usize, Vec<u8>)>,
    /// How many bytes are missing at the end.
    cut: usize,
    /// The same as `attribute`, for `go`.
    method_attribute: Option<(usize, Vec<u8>)>,
    /// The constants of a record's superclass, and of its `int` field's name.
    record_field: Option<(usize, usize)>,
}

fn u16s<const N: usize>(values: [usize; N]) -> Vec<u8> {
    values.map(|value| u16::try_from(value).unwrap().to_be_bytes()).concat()
}

fn text(text: &str) -> Vec<u8> {
    [&[1][..], &u16s([text.len()]), text.as_bytes()].concat()
}

fn attributes(only: Option<(usize, Vec<u8>)>) -> Vec<u8> {
    only.map_or(u16s([0]), |(name, contents)| {
        [u16s([1, name]), (contents.len() as u32).to_be_bytes().into(), contents].concat()
    })
}

fn dynamic(bootstrap: u8) -> Vec<u8> {
    vec![17, 0, bootstrap, 0, FIRST + 4]
}

fn call_site(bootstrap: u8) -> Vec<u8> {
    vec![18, 0, bootstrap, 0, FIRST + 1]
}

/// A long or a double. The constant after it must be empty.
fn wide(tag: u8, bits: u64) -> Vec<u8> {
    [&[tag][..], &bits.to_be_bytes()].concat()
}

impl File {
    /// With these numbers as constants. It loads the first.
    fn with_numbers(numbers: std::ops::Range<i32>) -> Self {
        let constants = numbers.map(|number| [&[3][..], &number.to_be_bytes()].concat()).collect();
        Self { major: 52, constants, code: vec![LDC, FIRST, POP], ..Self::default() }
    }

    /// It has so many constants that a new one is out of the reach of `ldc`.
    fn plain() -> Self {
        Self::with_numbers(0..300)
    }

    fn longest(mut self) -> Self {
        self.code.resize(65_534, 0);
        self
    }

    fn with_stack_map(table: &[u8]) -> Self {
        Self { major: 50, stack_map: Some(table.into()), ..Self::with_numbers(-1..0) }
    }

    fn with_annotation(depth: usize) -> Self {
        let contents = [u16s([1, 1, 1, 1]), [b'[', 0, 1].repeat(depth), vec![b's', 0, 1]].concat();
        Self { attribute: Some((9, contents)), ..Self::with_numbers(-1..0) }
    }

    /// It jumps so far over the `ldc` of a new constant, and has another such `ldc` before the jump.
    fn with_jump(span: usize) -> Self {
        let mut code = [&[LDC, FIRST, POP, ICONST_0, IFNE][..], &u16s([span]), &[LDC, FIRST, POP]].concat();
        code.resize(4 + span, 0);
        Self { major: 49, code, ..Self::with_numbers(-1..0) }
    }

    /// With these constants, and a bootstrap method for each list of arguments. None of them can be called.
    fn with_bootstraps(constants: &[Vec<u8>], arguments: &[impl AsRef<[u8]>]) -> Self {
        let pair = |tag, first, second| vec![tag, 0, first, 0, second];
        let major = if constants.iter().any(|constant| constant.starts_with(&[17])) { 55 } else { 52 };
        let mut file = Self { major, ..Self::with_numbers(0..1) };
        file.constants.extend([
            pair(12, 5, 6),
            pair(10, 2, FIRST + 1),
            vec![15, 6, 0, FIRST + 2],
            pair(12, 5, 12),
        ]);
        file.constants.extend_from_slice(constants);
        let mut contents = u16s([arguments.len()]);
        for list in arguments.iter().map(AsRef::as_ref) {
            contents.extend(u16s([(FIRST + 3).into(), list.len()]));
            contents.extend(list.iter().flat_map(|&argument| [0, argument]));
        }
        Self { attribute: Some((10, contents)), ..file }
    }

    fn bytes(&self) -> Vec<u8> {
        let method = |flags, name, code: &[u8], table: Option<Vec<u8>>| {
            let start = [&u16s([1, 0, 0, code.len() + 1]), code, &[RETURN, 0, 0]].concat();
            let code = [start, attributes(table.map(|table| (8, table)))].concat();
            let other = self.method_attribute.clone().filter(|_| name == 5);
            let count = 1 + usize::from(other.is_some());
            [&u16s([flags, name, 6, count]), &attributes(Some((7, code)))[2..], &attributes(other)[2..]]
                .concat()
        };
        let texts = [
            "go",
            "()V",
            "Code",
            "StackMapTable",
            "RuntimeVisibleAnnotations",
            "BootstrapMethods",
            "own",
            "I",
        ];
        let whole = [
            u16s([0xcafe, 0xbabe, 0, self.major, usize::from(FIRST) + self.constants.len()]),
            [text("T"), vec![7, 0, 1], text("java/lang/Object"), vec![7, 0, 3]].concat(),
            texts.map(text).concat(),
            self.constants.concat(),
            match self.record_field {
                Some((parent, name)) => u16s([0x31, 2, parent, 0, 1, 0x12, name, 12, 0]),
                None => u16s([0x21, 2, 4, 0, 0]),
            },
            u16s([1 + usize::from(self.has_private_method)]),
            method(0x9, 5, &self.code, self.stack_map.clone().filter(|_| !self.has_private_method)),
            method(0xa, 11, &[], self.stack_map.clone()).repeat(self.has_private_method.into()),
            attributes(self.attribute.clone()),
        ]
        .concat();
        whole[..whole.len() - self.cut].into()
    }
}

/// The steps name the files.
fn run(java: Java, files: &[(&str, File)], steps: &[&str]) -> Output {
    let scratch = Scratch::new();
    for (name, file) in files {
        fs::write(scratch.path().join(name), file.bytes()).unwrap();
    }
    java.env("FILES", platform().path(scratch.path())).args(steps).run()
}

fn harmed() -> Java {
    Java::program("redefinition/Harmed").agent("redefinition", "")
}

#[track_caller]
fn assert_outcomes(output: &Output, step: &str, expected: &[&str]) {
    let lines = output.after(&format!("{step}: "));
    let is_right = lines.iter().zip(expected).all(|(line, expected)| line.contains(expected));
    assert!(lines.len() == expected.len() && is_right, "{step}\n{output}");
}

/// `bad` is refused as new bytes and as a hook's answer, and `good` is not.
#[track_caller]
fn assert_only_good_replaces(java: Java, [old, bad, good]: [File; 3], cause: &str) {
    let steps = ["define old", "redefine bad", "answer bad", "retransform", "unsubscribe", "redefine good"];
    let output = run(java, &[("old", old), ("bad", bad), ("good", good)], &steps);
    assert_outcomes(&output, "redefine bad", &[cause]);
    assert_outcomes(&output, "hook bad", &[cause]);
    output.assert_line("retransform: done").assert_line("redefine good: done");
}

#[test]
fn a_method_of_the_greatest_length_is_taken_only_if_its_constants_stay() {
    let files = [File::plain(), File::with_numbers(-1..0).longest(), File::plain().longest()];
    assert_only_good_replaces(harmed(), files, "could outgrow 65,535 bytes");
}

#[test]
fn a_jump_must_still_reach_when_the_loads_that_it_passes_are_widened() {
    let files = [File::plain(), File::with_jump(32_767), File::with_jump(32_766)];
    assert_only_good_replaces(harmed(), files, "a jump could get out of reach");
}

#[test]
fn a_stack_map_that_the_verifier_ignores_may_be_wrong_but_not_malformed() {
    let files =
        [File::plain(), File::with_stack_map(&[0, 2, 60, 64, 99]), File::with_stack_map(&[0, 1, 248, 0, 2])];
    assert_only_good_replaces(harmed(), files, "a stack map is malformed");
}

#[test]
fn the_constants_of_all_versions_must_fit_in_one_pool() {
    let files =
        [File::with_numbers(0..33_000), File::with_numbers(-33_000..0), File::with_numbers(0..33_001)];
    assert_only_good_replaces(harmed(), files, "no room for the new ones");
}

#[test]
fn an_annotation_is_not_nested_deeper_than_the_stack_allows() {
    let files = [File::plain(), File::with_annotation(200_000), File::with_annotation(20)];
    assert_only_good_replaces(harmed(), files.clone(), "nested too deeply");
    let [old, bad, _] = files;
    let output = run(harmed(), &[("old", old), ("bad", bad)], &["answer bad", "define old"]);
    assert_outcomes(&output, "hook bad", &["nested too deeply"]);
}

#[test]
fn a_malformed_annotation_is_loaded_but_not_renumbered() {
    let mut bad = File::with_annotation(1);
    bad.attribute.as_mut().unwrap().1.pop();
    let files = [File::plain(), bad.clone(), File::with_annotation(1)];
    assert_only_good_replaces(harmed(), files, "an annotation is malformed");
    run(harmed(), &[("bad", bad)], &["answer bad", "weave", "define bad"])
        .assert_line("hook bad: done")
        .assert_contains("not watched: T: an annotation is malformed");
}

#[test]
fn a_type_annotation_has_a_known_path_and_nothing_after_it() {
    let typed = |path: [u8; 2], rest: &[u8]| {
        let mut file = File::with_numbers(-1..0);
        file.constants.push(text("RuntimeVisibleTypeAnnotations"));
        let contents = [&[0, 1, 0x10, 0xff, 0xff, 1][..], &path, &u16s([12, 0]), rest].concat();
        File { attribute: Some((usize::from(FIRST) + 1, contents)), ..file }
    };
    for bad in [typed([0, 1], &[]), typed([4, 0], &[]), typed([3, 1], &[0])] {
        let files = [File::plain(), bad, typed([3, 1], &[])];
        assert_only_good_replaces(harmed(), files, "an annotation is malformed");
    }
}

#[test]
fn the_copies_of_a_method_whose_loads_are_widened_must_fit_in_metaspace() {
    let loading = |times| File { code: [LDC, FIRST, POP].repeat(times), ..File::with_numbers(-1..0) };
    let files = [File::plain(), loading(6_000), loading(100)];
    assert_only_good_replaces(
        harmed().options(["-XX:MaxMetaspaceSize=48m"]),
        files,
        "metaspace could run out",
    );
    let files = [File::plain(), loading(15_000), loading(100)];
    assert_only_good_replaces(harmed(), files, "metaspace could run out");
}

#[test]
fn what_a_method_declares_counts_in_each_of_its_copies() {
    let declaring = |count| {
        let mut file = File { code: [LDC, FIRST, POP].repeat(400), ..File::with_numbers(-1..0) };
        file.constants.push(text("Exceptions"));
        File {
            method_attribute: Some((
                usize::from(FIRST) + 1,
                [u16s([count]), u16s([4]).repeat(count)].concat(),
            )),
            ..file
        }
    };
    let files = [File::plain(), declaring(60_000), declaring(1)];
    assert_only_good_replaces(
        harmed().options(["-XX:MaxMetaspaceSize=48m"]),
        files,
        "metaspace could run out",
    );
}

#[test]
fn an_invisible_type_annotation_is_not_renumbered_where_the_jvm_keeps_it() {
    let mut bad = File::with_numbers(-1..0);
    bad.constants.push(text("RuntimeInvisibleTypeAnnotations"));
    bad.attribute = Some((usize::from(FIRST) + 1, u16s([0])));
    let files = [("old", File::plain()), ("bad", bad.clone())];
    run(harmed(), &files, &["define old", "redefine bad"]).assert_line("redefine bad: done");
    // Later JDKs do not have the flag.
    if jdk().version() <= 21 {
        let java = harmed().options(["-XX:+PreserveAllAnnotations"]);
        assert_only_good_replaces(
            java,
            [File::plain(), bad, File::with_annotation(1)],
            "invisible type annotations",
        );
    }
}

#[test]
fn an_attribute_whose_length_the_jvm_takes_on_trust_has_the_right_one() {
    let with = |name, contents: &[u8], cut| {
        let mut file = File {
            attribute: Some((usize::from(FIRST) + 1, contents.into())),
            cut,
            ..File::with_numbers(-1..0)
        };
        file.constants.push(text(name));
        file
    };
    let good = with("SourceDebugExtension", b"SMAP", 0);
    for bad in [with("SourceDebugExtension", b"SMAP", 1), with("EnclosingMethod", &u16s([4, 0, 0]), 0)] {
        assert_only_good_replaces(harmed(), [File::plain(), bad, good.clone()], "has a wrong length");
    }
}

#[test]
fn a_record_with_a_type_annotation_is_redefined_and_keeps_that() {
    if is_skipped_before(17) {
        return;
    }
    // The same record with the fields' names in other places of its pool, and another `go`.
    let record = |first: &str, second: &str, go: u8| {
        let names =
            [first, second, "java/lang/Record", "Record", "RuntimeVisibleTypeAnnotations", "LHarmed$Typed;"];
        let mut file = File { major: 61, code: vec![0; go.into()], ..File::default() };
        file.constants = names.map(text).into();
        let [name, _, parent, record, annotations, typed] = std::array::from_fn(|at| usize::from(FIRST) + at);
        let name = name + usize::from(first != "number");
        file.constants.push([&[7][..], &u16s([parent])].concat());
        let annotation = [u16s([1]), vec![0x13, 0], u16s([typed, 0])].concat();
        let component = [u16s([1, name, 12]), attributes(Some((annotations, annotation)))].concat();
        File { attribute: Some((record, component)), record_field: Some((typed + 1, name)), ..file }
    };
    let files = [("old", record("number", "other", 0)), ("new", record("changed", "number", 1))];
    for change in [&["redefine new"][..], &["answer new", "retransform"], &["weave", "unsubscribe"]] {
        let output = run(harmed(), &files, &[&["define old"], change, &["reflect"]].concat());
        change.iter().for_each(|step| assert_outcomes(&output, step, &["done"]));
        output.assert_contains("reflected number: @Harmed").assert_lacks("not watched");
    }
}

#[test]
fn no_method_is_removed() {
    let with_method = File { has_private_method: true, ..File::plain() };
    let flags = ["-XX:-PrintWarnings", "-XX:+AllowRedefinitionToAddDeleteMethods"];
    let java = || if jdk().version() < 13 { harmed() } else { harmed().options(flags) };
    assert_only_good_replaces(
        java(),
        [with_method.clone(), File::plain(), with_method.clone()],
        "leaves out a method",
    );
    let steps = ["answer more", "define old", "unsubscribe", "retransform"];
    let output = run(java(), &[("old", File::plain()), ("more", with_method)], &steps);
    assert_outcomes(&output, "retransform", &["leaves out a method"]);
}

#[test]
fn a_class_is_not_retransformed_to_original_bytes_that_no_longer_fit() {
    let files = [("long", File::with_numbers(-1..0).longest()), ("other", File::plain())];
    let steps = ["define long", "retransform", "answer other", "define long", "unsubscribe", "retransform"];
    assert_outcomes(&run(harmed(), &files, &steps), "retransform", &["done", "could outgrow 65,535 bytes"]);
}

#[test]
fn a_class_whose_dynamic_constant_depends_on_itself_is_left_as_it_is() {
    if is_skipped_before(11) {
        return;
    }
    let files = [("good", FIRST), ("bad", GIVEN)]
        .map(|(name, at)| (name, File::with_bootstraps(&[dynamic(0)], &[[at]])));
    let steps = ["define good", "retransform", "define bad", "retransform", "redefine bad", "weave"];
    let output = run(harmed(), &files, &steps);
    assert_outcomes(&output, "retransform", &["done", "depends on itself"]);
    assert_outcomes(&output, "redefine bad", &["depends on itself"]);
    output.assert_contains("not watched: T: cannot retransform T: a dynamic constant depends on itself");
}

#[test]
fn a_dynamic_constant_that_has_failed_does_not_hide_the_running_pool() {
    if is_skipped_before(11) {
        return;
    }
    let mut old = File { code: vec![LDC, GIVEN, POP], ..File::with_bootstraps(&[dynamic(0)], &[[FIRST]]) };
    old.constants.extend(File::plain().constants);
    let files = [("old", old), ("bad", File::with_numbers(-1..0).longest())];
    let output = run(harmed(), &files, &["define old", "redefine bad", "redefine old"]);
    assert_outcomes(&output, "redefine bad", &["could outgrow 65,535 bytes"]);
    output.assert_line("a constant has failed").assert_line("redefine old: done");
}

#[test]
fn a_class_with_nan_as_a_bootstrap_argument_is_left_as_it_is() {
    let float = |value: f32| {
        File::with_bootstraps(&[[&[4][..], &value.to_be_bytes()].concat(), call_site(0)], &[[GIVEN; 200]])
    };
    let double = File::with_bootstraps(&[wide(6, f64::NAN.to_bits()), vec![], call_site(0)], &[[GIVEN]]);
    let files = [("good", float(1.0)), ("float", float(f32::NAN)), ("double", double)];
    let steps = ["define good", "retransform", "define double", "retransform", "define float", "retransform"];
    let output = run(harmed(), &files, &[&steps[..], &["weave", "define float", "unsubscribe"]].concat());
    assert_outcomes(&output, "retransform", &["done", "NaN as an argument", "NaN as an argument"]);
    output.assert_contains("not watched: T: cannot retransform T: a bootstrap method has NaN");
}

#[test]
fn a_new_long_or_double_must_come_before_the_call_site_that_takes_it() {
    for tag in [5, 6] {
        let late = |bits| File::with_bootstraps(&[call_site(0), wide(tag, bits), vec![]], &[[GIVEN + 1]]);
        let early = File::with_bootstraps(&[wide(tag, 2), vec![], call_site(0)], &[[GIVEN]]);
        assert_only_good_replaces(harmed(), [late(1), late(2), early], "that may be new");
    }
}

#[test]
fn a_new_dynamic_constant_must_come_before_the_call_site_that_takes_it() {
    if is_skipped_before(11) {
        return;
    }
    let late =
        |argument| File::with_bootstraps(&[call_site(0), dynamic(1), argument], &[[GIVEN + 1], [GIVEN + 2]]);
    let early = File::with_bootstraps(&[vec![8, 0, 3], dynamic(1), call_site(0)], &[[GIVEN + 1], [GIVEN]]);
    let files = [late(vec![8, 0, 1]), late(vec![8, 0, 3]), early];
    assert_only_good_replaces(harmed(), files, "that may be new");
    // The running class has each part of the new constant, and does not show that they were not put together so.
    let taking = |argument| {
        File::with_bootstraps(
            &[call_site(0), dynamic(1), vec![8, 0, 1], vec![8, 0, 3]],
            &[[GIVEN + 1], [argument]],
        )
    };
    let files = [("good", taking(GIVEN + 2)), ("bad", taking(GIVEN + 3))];
    let output = run(harmed(), &files, &["define good", "retransform", "redefine bad"]);
    assert_outcomes(&output, "retransform", &["done"]);
    assert_outcomes(&output, "redefine bad", &["that may be new"]);
}

#[test]
fn dynamic_constants_do_not_share_more_arguments_than_the_jvm_can_compare() {
    if is_skipped_before(11) {
        return;
    }
    let doubling = |depth: u8| {
        let arguments = (0..depth).map(|level| [if level == 0 { FIRST } else { GIVEN + level - 1 }; 2]);
        File::with_bootstraps(&Vec::from_iter((0..depth).map(dynamic)), &Vec::from_iter(arguments))
    };
    let steps = ["define good", "retransform", "define bad", "retransform"];
    let output = run(harmed(), &[("good", doubling(12)), ("bad", doubling(50))], &steps);
    assert_outcomes(&output, "retransform", &["done", "would hang comparing them"]);
}

#[test]
fn a_class_that_could_not_be_restored_is_not_woven_as_it_loads() {
    let files = [("bad", File { has_private_method: true, ..File::with_stack_map(&[0, 2, 60, 64, 99]) })];
    run(harmed(), &files, &["weave", "define bad", "unsubscribe"])
        .assert_contains("not watched: T: a stack map is malformed")
        .assert_line("unsubscribe: done");
}

#[test]
fn no_prefix_makes_a_native_method_stand_for_one_of_the_jdk_or_of_another_kind() {
    let refused =
        ["prefix my", "prefix _", "prefixes a_ a", "bind my_hashCode", "bind my_own", "bind b_wrapped"];
    let others = ["prefix $$my", "prefix my_", "bind myhashCode", "retransform"];
    let wrapped = ["take Wrapper", "bind my_hashCode", "retransform", "hash"];
    let output = run(harmed(), &[], &[&["take Heir"][..], &refused, &others, &wrapped].concat());
    for step in &refused[..3] {
        assert_outcomes(&output, step, &["set_native_method_prefixes_unchecked"]);
    }
    assert_outcomes(&output, "bind my_hashCode", &["would stand for java.lang.Object.hashCode", "done"]);
    assert_outcomes(&output, "bind my_own", &["would stand for Harmed$Base.own"]);
    assert_outcomes(&output, "bind b_wrapped", &["would stand for Harmed$Base.a_wrapped"]);
    others[..3].iter().for_each(|step| assert_outcomes(&output, step, &["done"]));
    output.assert_line("hashes false 7");
}
