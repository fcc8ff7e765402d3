//! Just enough of an assembler to write classes that javac never would.

use std::collections::HashMap;

// The constants that every class has.
pub(super) const SUBJECT: u8 = 2;
pub(super) const BASE: u8 = 4;
const THROWABLE: u8 = 6;
/// `<init>(I)V` in `Subject`, and in `Base`.
pub(super) const SUBJECT_INIT: u8 = 10;
pub(super) const BASE_INIT: u8 = 11;
/// `m(I)I` in `Subject`.
pub(super) const SUBJECT_M: u8 = 15;

// Verification types.
pub(super) const INT: &[u8] = &[1];
pub(super) const THIS: &[u8] = &[6];
pub(super) const INSTANCE: &[u8] = &[7, 0, SUBJECT];
pub(super) const THROWN: &[u8] = &[7, 0, THROWABLE];

fn u16s<const N: usize>(values: [usize; N]) -> Vec<u8> {
    values.map(|value| u16::try_from(value).unwrap().to_be_bytes()).concat()
}

fn attribute(name: usize, contents: &[u8]) -> Vec<u8> {
    [&u16s([name])[..], &(contents.len() as u32).to_be_bytes(), contents].concat()
}

#[derive(Clone, Default)]
pub(super) struct Code {
    bytes: Vec<u8>,
    extra_locals: usize,
    labels: HashMap<char, usize>,
    /// Where an offset is, its width, where it counts from, and where it leads.
    offsets: Vec<(usize, usize, usize, char)>,
    frames: Vec<(usize, Vec<u8>)>,
    handlers: Vec<[char; 3]>,
}

impl Code {
    pub(super) fn bytes(mut self, bytes: &[u8]) -> Self {
        self.bytes.extend(bytes);
        self
    }

    pub(super) fn nops_until(mut self, offset: usize) -> Self {
        self.bytes.resize(offset, 0);
        self
    }

    /// Raises `max_locals` from 4.
    pub(super) fn max_locals(self, count: usize) -> Self {
        Self { extra_locals: count - 4, ..self }
    }

    pub(super) fn label(mut self, label: char) -> Self {
        self.labels.insert(label, self.bytes.len());
        self
    }

    /// A label with a stack map frame.
    pub(super) fn frame(mut self, label: char, locals: &[&[u8]], stack: &[&[u8]]) -> Self {
        let frame = [u16s([locals.len()]), locals.concat(), u16s([stack.len()]), stack.concat()].concat();
        self.frames.push((self.bytes.len(), frame));
        self.label(label)
    }

    fn offset(mut self, width: usize, from: usize, label: char) -> Self {
        self.offsets.push((self.bytes.len(), width, from, label));
        self.bytes(&[0; 4][..width])
    }

    pub(super) fn jump(self, opcode: u8, label: char) -> Self {
        let from = self.bytes.len();
        self.bytes(&[opcode]).offset(if matches!(opcode, 0xc8 | 0xc9) { 4 } else { 2 }, from, label)
    }

    /// A switch with the cases 1 and 2.
    pub(super) fn switch(self, is_table: bool, [default, one, two]: [char; 3]) -> Self {
        let from = self.bytes.len();
        let code =
            self.bytes(&[0xab - u8::from(is_table)]).nops_until((from + 4) & !3).offset(4, from, default);
        let [first, second] = [1, 2].map(i32::to_be_bytes);
        let code = match is_table {
            true => code.bytes(&first).bytes(&second).offset(4, from, one),
            false => code.bytes(&second).bytes(&first).offset(4, from, one).bytes(&second),
        };
        code.offset(4, from, two)
    }

    /// Catches everything: from, to, and where.
    pub(super) fn handler(mut self, labels: [char; 3]) -> Self {
        self.handlers.push(labels);
        self
    }

    fn attribute(&self, with_frames: bool) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(at, width, from, label) in &self.offsets {
            let offset = self.labels[&label] as i32 - from as i32;
            assert!(width == 4 || i16::try_from(offset).is_ok());
            bytes[at..at + width].copy_from_slice(&offset.to_be_bytes()[4 - width..]);
        }
        let mut out =
            [u16s([4, 4 + self.extra_locals, 0, bytes.len()]), bytes, u16s([self.handlers.len()])].concat();
        for labels in &self.handlers {
            out.extend([u16s(labels.map(|label| self.labels[&label])), u16s([0])].concat());
        }
        let with_frames = with_frames && !self.frames.is_empty();
        out.extend(u16s([with_frames.into()]));
        if with_frames {
            let (mut table, mut next) = (u16s([self.frames.len()]), 0);
            for (offset, frame) in &self.frames {
                table.extend([&[255][..], &u16s([offset - next]), frame].concat());
                next = offset + 1;
            }
            out.extend(attribute(18, &table));
        }
        attribute(17, &out)
    }
}

/// `Subject`, a subclass of `Drive.Base`.
#[derive(Clone)]
pub(super) struct Class {
    pub(super) major: usize,
    /// How many unused constants it has.
    pub(super) filler: usize,
    /// Flags, name, descriptor and code.
    methods: Vec<([usize; 3], Code)>,
}

impl Class {
    /// With `static int run(int)`.
    pub(super) fn with_run(major: usize, code: Code) -> Self {
        Self { major, filler: 0, methods: vec![([9, 16, 13], code)] }
    }

    /// Adds `Subject(int)`.
    pub(super) fn constructor(mut self, code: Code) -> Self {
        self.methods.push(([1, 7, 8], code));
        self
    }

    /// Adds `int m(int)`.
    pub(super) fn method(mut self, code: Code) -> Self {
        self.methods.push(([1, 12, 13], code));
        self
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let text = |text: &str| [&[1][..], &u16s([text.len()]), text.as_bytes()].concat();
        let class = |name| vec![7, 0, name];
        let pair = |tag, first, second| vec![tag, 0, first, 0, second];
        let pool = [
            [text("Subject"), class(1), text("Drive$Base"), class(3), text("java/lang/Throwable"), class(5)],
            [
                text("<init>"),
                text("(I)V"),
                pair(12, 7, 8),
                pair(10, SUBJECT, 9),
                pair(10, BASE, 9),
                text("m"),
            ],
            [
                text("(I)I"),
                pair(12, 12, 13),
                pair(10, SUBJECT, 14),
                text("run"),
                text("Code"),
                text("StackMapTable"),
            ],
        ];
        let mut out =
            u16s([0xcafe, 0xbabe, if self.major == 45 { 3 } else { 0 }, self.major, 19 + self.filler]);
        out.extend(pool.concat().concat());
        out.extend(text("").repeat(self.filler));
        out.extend(u16s([0x21, SUBJECT.into(), BASE.into(), 0, 0, self.methods.len()]));
        for (header, code) in &self.methods {
            out.extend([u16s(*header), u16s([1]), code.attribute(self.major >= 50)].concat());
        }
        out.extend(u16s([0]));
        out
    }
}
