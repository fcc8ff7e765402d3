//! Classes to run with each set of probes, and the events that all three give.
//!
//! An event is `>entered`, `<exited=result`, `!unwound=exception`, or `(` and `)` around `super(..)`.

use jvmti_classfile::Probes;
use jvmti_tests::jdk;

use super::assembler::*;
use super::compiled_subject;

const ACONST_NULL: u8 = 0x01;
const ICONST_0: u8 = 0x03;
const ICONST_1: u8 = 0x04;
const ICONST_2: u8 = 0x05;
const ILOAD_0: u8 = 0x1a;
const ILOAD_1: u8 = 0x1b;
const ALOAD_0: u8 = 0x2a;
const ALOAD_2: u8 = 0x2c;
const ASTORE_0: u8 = 0x4b;
const ASTORE_2: u8 = 0x4d;
const POP: u8 = 0x57;
const DUP: u8 = 0x59;
const DUP_X1: u8 = 0x5a;
const SWAP: u8 = 0x5f;
const IDIV: u8 = 0x6c;
const IINC: u8 = 0x84;
const IFEQ: u8 = 0x99;
const IFNE: u8 = 0x9a;
const IFGT: u8 = 0x9d;
const GOTO: u8 = 0xa7;
const JSR: u8 = 0xa8;
const RET: u8 = 0xa9;
const IRETURN: u8 = 0xac;
const RETURN: u8 = 0xb1;
const INVOKEVIRTUAL: u8 = 0xb6;
const INVOKESPECIAL: u8 = 0xb7;
const NEW: u8 = 0xbb;
const ATHROW: u8 = 0xbf;
const MONITORENTER: u8 = 0xc2;
const MONITOREXIT: u8 = 0xc3;
const GOTO_W: u8 = 0xc8;

const SUPER: &[u8] = &[INVOKESPECIAL, 0, BASE_INIT];
const NEW_SUBJECT: &[u8] = &[NEW, 0, SUBJECT, DUP, ILOAD_0, INVOKESPECIAL, 0, SUBJECT_INIT];

type When = fn(Probes) -> bool;

pub(super) struct Case {
    pub(super) name: String,
    pub(super) classes: Vec<Vec<u8>>,
    /// For the arguments 0, 1 and 2.
    pub(super) events: [String; 3],
    /// The method that is left alone with certain probes.
    pub(super) unfit: Option<(&'static str, When)>,
}

impl Case {
    /// `events` leaves out the entry of `run`.
    fn new(name: &str, class: &Class, events: [&str; 3]) -> Self {
        let (name, events) =
            (format!("{name}-{}", class.major), events.map(|events| format!(">run {events}")));
        Self { name, classes: vec![class.bytes()], events, unfit: None }
    }

    fn unfit(self, method: &'static str, when: When) -> Self {
        Self { unfit: Some((method, when)), ..self }
    }
}

fn code() -> Code {
    Code::default()
}

pub(super) fn all() -> Vec<Case> {
    let mut cases = vec![compiled()];
    // The old verifier, and the newest version that this JVM takes.
    for major in [49, 44 + jdk().version().min(25) as usize] {
        cases.extend(switches(major).chain(jumps(major)).chain(long_methods(major)));
        cases.extend(many_returns(major));
        cases.extend(constructors(major).chain(instance_methods(major)));
    }
    cases.extend(subroutines());
    cases
}

fn compiled() -> Case {
    let events = [
        ">clinit <clinit >run >init ( ) <this.init >this.locked >this.divide <this.divide=3 <this.locked=3 \
         >b <b=fffffffffffffffe >c <c=ffff >j <j=10000000000 >f <f=ffffffffbf800000 >d <d=3ff0000000000000 \
         >scopes <scopes=String <run=String",
        ">run >init ( !run=IllegalState",
        ">run >init ( ) <this.init >this.locked >this.divide !this.divide=Arithmetic !this.locked=Arithmetic \
         !run=Arithmetic",
    ];
    Case { name: "compiled".into(), classes: compiled_subject(), events: events.map(Into::into), unfit: None }
}

fn switches(major: usize) -> impl Iterator<Item = Case> {
    (0..8).map(move |shape| {
        let run = code().jump(GOTO, 's').frame('1', &[INT], &[]).bytes(&[ICONST_2, IRETURN]);
        let run = run.frame('s', &[INT], &[]).nops_until(5 + shape % 4).bytes(&[ILOAD_0]);
        let run = run.switch(shape < 4, ['d', '1', '2']).frame('2', &[INT], &[]).bytes(&[ICONST_1, IRETURN]);
        let run = run.frame('d', &[INT], &[]).bytes(&[ILOAD_0, IRETURN]);
        Case::new(&format!("switch{shape}"), &Class::with_run(major, run), ["<run", "<run=2", "<run=1"])
    })
}

fn jumps(major: usize) -> [Case; 4] {
    let class = |run| Class::with_run(major, run);
    let to_start = code().frame('0', &[INT], &[]).bytes(&[IINC, 0, 0xff, ILOAD_0]).jump(IFGT, '0');
    let to_start = class(to_start.bytes(&[ICONST_1, IRETURN]));
    // Two returns, whose stubs push the label `f` out of reach.
    let middle = |run: Code| {
        let run = run.frame('m', &[INT], &[]).bytes(&[IINC, 0, 0xff, ILOAD_0]).jump(IFNE, 'n');
        let run = run.bytes(&[ICONST_1, IRETURN]).frame('n', &[INT], &[]).bytes(&[ILOAD_0]).jump(IFEQ, 'o');
        run.bytes(&[ICONST_2, IRETURN]).frame('o', &[INT], &[]).nops_until(32_760).frame('f', &[INT], &[])
    };
    let far = |opcode| {
        let run = code().frame('0', &[INT], &[]).bytes(&[ILOAD_0]).jump(IFNE, 'm').jump(opcode, 'f');
        class(middle(run).bytes(&[IINC, 0, 2]).jump(opcode, '0'))
    };
    let condition = class(middle(code().bytes(&[ILOAD_0]).jump(IFEQ, 'f')).bytes(&[ICONST_2, IRETURN]));
    let events = ["<run=2", "<run=1", "<run=2"];
    // With stack maps, the returns can jump to one exit, and the condition still reaches.
    [
        Case::new("to-start", &to_start, ["<run=1"; 3]),
        Case::new("far-goto", &far(GOTO), events),
        Case::new("goto-w", &far(GOTO_W), events),
        Case::new("far-condition", &condition, events)
            .unfit("run", if major < 50 { |probes| probes.exit } else { |_| false }),
    ]
}

fn long_methods(major: usize) -> [Case; 4] {
    let case = |name, length: usize, locals| {
        let run = code().max_locals(locals).nops_until(length - 4).bytes(&[ICONST_2, ILOAD_0, IDIV, IRETURN]);
        Case::new(name, &Class::with_run(major, run), ["!run=Arithmetic", "<run=2", "<run=1"])
    };
    // An entry stub alone takes 7 bytes.
    [
        case("many-locals", 4, 300),
        case("long", 65_470, 4),
        case("longer", 65_528, 4).unfit("run", |probes| probes.exit || probes.unwind),
        case("longest", 65_529, 4).unfit("run", |_| true),
    ]
}

/// Near the compile limit, where returns share their exit. One has more on the stack than its result.
fn many_returns(major: usize) -> [Case; 2] {
    let case = |name, length: usize| {
        let run = code().bytes(&[ILOAD_0]).jump(IFNE, 'a').bytes(&[ACONST_NULL, ICONST_2, IRETURN]).frame(
            'a',
            &[INT],
            &[],
        );
        let run = run.bytes(&[IINC, 0, 0xff, ILOAD_0]).jump(IFNE, 'b').bytes(&[ICONST_1, IRETURN]);
        let run = ('b'..'z').zip('c'..='z').fold(run, |run, (label, next)| {
            run.frame(label, &[INT], &[]).bytes(&[ILOAD_0]).jump(IFNE, next).bytes(&[ICONST_2, IRETURN])
        });
        let run =
            run.frame('z', &[INT], &[]).nops_until(length - 4).bytes(&[ICONST_1, ICONST_0, IDIV, IRETURN]);
        Case::new(name, &Class::with_run(major, run), ["<run=2", "<run=1", "!run=Arithmetic"])
    };
    [
        case("many-returns", 7_850).unfit("run", if major < 50 { |probes| probes.exit } else { |_| false }),
        case("compile-limit", 7_993).unfit("run", |probes| probes.exit || probes.unwind),
    ]
}

fn constructing(major: usize, constructor: Code) -> Class {
    Class::with_run(major, code().bytes(NEW_SUBJECT).bytes(&[ICONST_1, IRETURN])).constructor(constructor)
}

const CONSTRUCTED: &str = ">init ( ) <this.init <run=1";
const SUPER_THREW: &str = ">init ( !run=IllegalState";

fn constructors(major: usize) -> impl Iterator<Item = Case> {
    let call = |code: Code| code.bytes(&[ALOAD_0, ILOAD_1]).bytes(SUPER).bytes(&[RETURN]);
    let two_calls = call(call(code().bytes(&[ILOAD_1]).jump(IFEQ, 'z')).frame('z', &[THIS, INT], &[]));
    let moved = code().bytes(&[ALOAD_0, ASTORE_2, ACONST_NULL, ASTORE_0, ICONST_1, ILOAD_1, IDIV, POP]);
    let moved = moved.jump(GOTO, 'c').frame('c', &[&[0], INT, THIS], &[]).bytes(&[ILOAD_1, ALOAD_2, SWAP]);
    // The `Base` that is made first is initialized last, so pairing each call with a `new` goes wrong.
    let crossed = code().bytes(&[NEW, 0, BASE, ALOAD_0, DUP_X1, ICONST_2]).jump(GOTO, 'c');
    let crossed = crossed.frame('c', &[THIS, INT], &[THIS, &[8, 0, 0], THIS, INT]).bytes(SUPER);
    let caught = code().label('a').bytes(&[ICONST_1, ILOAD_1, IDIV, POP]).label('b').jump(GOTO, 'c');
    let caught = caught.frame('h', &[THIS, INT], &[THROWN]).bytes(&[POP]).frame('c', &[THIS, INT], &[]);
    let dead = call(call(code()).frame('d', &[THIS, INT], &[]));
    let usual = [CONSTRUCTED, SUPER_THREW, CONSTRUCTED];
    [
        ("two-calls", two_calls, usual),
        ("caught", call(caught).handler(['a', 'b', 'h']), usual),
        ("dead-call", dead, usual),
        (
            "moved-this",
            moved.bytes(SUPER).bytes(&[RETURN]),
            [">init !init=Arithmetic !run=Arithmetic", SUPER_THREW, CONSTRUCTED],
        ),
        (
            "crossed",
            crossed.bytes(&[ILOAD_1]).bytes(SUPER).bytes(&[RETURN]),
            [CONSTRUCTED, ">init ( ) !init=IllegalState !run=IllegalState", CONSTRUCTED],
        ),
        ("no-call", code().bytes(&[ACONST_NULL, ATHROW]), [">init !init=NullPointer !run=NullPointer"; 3]),
    ]
    .into_iter()
    .map(move |(name, code, events)| Case::new(name, &constructing(major, code), events))
}

fn instance_methods(major: usize) -> [Case; 2] {
    let case = |name, method| {
        let run = code().bytes(&[NEW, 0, SUBJECT, DUP, ICONST_2, INVOKESPECIAL, 0, SUBJECT_INIT]);
        let class = Class::with_run(major, run.bytes(&[ILOAD_0, INVOKEVIRTUAL, 0, SUBJECT_M, IRETURN]));
        let class = class.constructor(code().bytes(&[ALOAD_0, ILOAD_1]).bytes(SUPER).bytes(&[RETURN]));
        let ends = ["!this.m=Arithmetic !run=Arithmetic", "<this.m=2 <run=2", "<this.m=1 <run=1"];
        let events = ends.map(|end| format!(">init ( ) <this.init >this.m {end}"));
        Case::new(name, &class.method(method), events.each_ref().map(String::as_str))
    };
    // Unlike javac's, this handler also covers the return.
    let monitor = code().bytes(&[ALOAD_0, DUP, ASTORE_2, MONITORENTER]).label('a');
    let monitor = monitor.bytes(&[ICONST_2, ILOAD_1, IDIV, ALOAD_2, MONITOREXIT, IRETURN]);
    let monitor = monitor.frame('h', &[INSTANCE, INT, INSTANCE], &[THROWN]).bytes(&[ALOAD_2, MONITOREXIT]);
    [
        case("lost-this", code().bytes(&[ACONST_NULL, ASTORE_0, ICONST_2, ILOAD_1, IDIV, IRETURN])),
        case("monitor", monitor.label('b').bytes(&[ATHROW]).handler(['a', 'b', 'h'])),
    ]
}

/// What only the old verifier accepts.
fn subroutines() -> Vec<Case> {
    let divide = |code: Code| code.label('s').bytes(&[ASTORE_2, ICONST_1, ILOAD_0, IDIV, POP, RET, 2]);
    let run = code().jump(JSR, 's').bytes(&[ILOAD_0, IRETURN]);
    let events = ["!run=Arithmetic", "<run=1", "<run=2"];
    let mut cases: Vec<_> = (45..=50)
        .map(|major| Case::new("jsr", &Class::with_run(major, divide(run.clone())), events))
        .collect();
    cases.push(Case::new("far-jsr", &Class::with_run(48, divide(run.nops_until(32_765))), events));

    let call = |code: Code| code.label('a').bytes(&[ALOAD_0, ILOAD_1]).bytes(SUPER).label('b');
    let end = |code: Code| code.bytes(&[RETURN]).label('s').bytes(&[ASTORE_2, RET, 2]);
    let case = |name, code| Case::new(name, &constructing(48, code), [CONSTRUCTED, SUPER_THREW, CONSTRUCTED]);
    let covered = call(code()).bytes(&[RETURN]).label('h').bytes(&[ATHROW]).handler(['a', 'b', 'h']);
    cases.extend([
        case("jsr-after-super", end(call(code()).jump(JSR, 's'))),
        case("jsr-before-super", end(call(code().jump(JSR, 's')))).unfit("init", |probes| probes.unwind),
        case("covered-super", covered).unfit("init", |probes| probes.unwind),
    ]);
    cases
}
