//! Statements about the headers, which a C program checks.

use std::ffi::c_char;
use std::fmt::Display;
use std::fs;
use std::process::Command;

use jvmti_core::sys;
use jvmti_tests::{Scratch, cc, jdk, run_tool};

use super::c_type::CType;
use super::header;

const CHECK: &str = r#"
static void check(const char* what, long long theirs, long long ours) {
    if (theirs == ours) puts("ok");
    else printf("wrong: %s is %lld, not %lld\n", what, theirs, ours);
}
"#;

#[derive(Default)]
pub(super) struct Claims(Vec<String>);

impl Claims {
    pub(super) fn equal(&mut self, expression: &str, ours: impl Display) {
        self.0.push(format!("check({expression:?}, {expression}, {ours});"));
    }

    /// `theirs` is a type or an expression.
    pub(super) fn same_type(&mut self, theirs: &str, ours: &str) {
        self.equal(&format!("__builtin_types_compatible_p(__typeof__({theirs}), {ours})"), 1);
    }

    pub(super) fn layout<T: CType>(&mut self) {
        self.equal(&format!("sizeof({})", T::spell()), size_of::<T>());
        self.equal(&format!("_Alignof({})", T::spell()), align_of::<T>());
    }

    pub(super) fn member(&mut self, owner: &str, name: &str, offset: usize, ours: &str) {
        self.equal(&format!("offsetof({owner}, {name})"), offset);
        self.same_type(&format!("(({owner}*)0)->{name}"), ours);
    }

    /// Setting this bit-field alone gives exactly `ours`.
    pub(super) fn capability(&mut self, name: &str, ours: sys::jvmtiCapabilities) {
        for (index, word) in ours.bits.iter().enumerate() {
            let union = "union { unsigned int words[4]; jvmtiCapabilities set; } u = {{0}}";
            self.equal(&format!("({{ {union}; u.set.{name} = 1; u.words[{index}]; }})"), word);
        }
    }

    #[track_caller]
    pub(super) fn assert(self) {
        let wrong = self.wrong();
        assert!(wrong.is_empty(), "JDK {} disagrees:\n{}", jdk().version(), wrong.join("\n"));
    }

    fn wrong(&self) -> Vec<String> {
        let dir = Scratch::new();
        let (source, program) = (dir.path().join("claims.c"), dir.path().join("claims"));
        let includes = "#include <stddef.h>\n#include <stdio.h>\n#include <jni.h>";
        let (headers, body) = (with_explicit_chars(&header::TEXT), self.0.join("\n"));
        fs::write(&source, format!("{includes}\n{headers}\n{CHECK}\nint main(void) {{\n{body}\n}}\n"))
            .unwrap();
        run_tool(cc().arg("-O0").arg(source).arg("-o").arg(&program));
        let output = run_tool(&mut Command::new(program));
        assert_eq!(output.lines().count(), self.0.len(), "{output}");
        output.after("wrong: ").into_iter().map(str::to_owned).collect()
    }
}

/// C has three `char` types and Rust has two, so plain `char` becomes the one that `c_char` is.
fn with_explicit_chars(text: &str) -> String {
    let explicit = c_char::spell();
    let mut previous = "";
    let mut result = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let word = header::words(piece).next().unwrap_or("");
        let is_plain = word == "char" && previous != "unsigned";
        result += &if is_plain { piece.replace("char", &explicit) } else { piece.to_owned() };
        previous = word;
    }
    result
}

#[test]
fn each_kind_of_false_claim_is_caught() {
    type Iteration<Size> = unsafe extern "system" fn(i64, Size, *mut i64, i32, *mut std::ffi::c_void) -> i32;
    let mut claims = Claims::default();
    claims.same_type("jvmtiHeapIterationCallback", &Iteration::<i64>::spell());
    claims.assert();

    let mut claims = Claims::default();
    claims.equal("JVMTI_PHASE_START", 3);
    claims.same_type("jvmtiHeapIterationCallback", &Iteration::<i32>::spell());
    claims.member("jvmtiClassDefinition", "class_bytes", 0, &<*mut u8>::spell());
    claims.capability("can_tag_objects", sys::jvmtiCapabilities::from_bits(2));
    let wrong = claims.wrong();
    assert_eq!(wrong.len(), 5, "{wrong:#?}");
    assert_eq!(wrong[0], "JVMTI_PHASE_START is 6, not 3");
}
