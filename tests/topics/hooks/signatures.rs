//! Whatever a method's signature, the handler sees what Java passed, and Java gets what the handler set.

use std::fmt::Write;
use std::fs;

use jvmti_tests::{Java, Scratch, jdk, run_tool};

const TYPES: [&str; 11] =
    ["boolean", "byte", "char", "short", "int", "long", "float", "double", "String", "Object", "int[]"];
const METHODS: usize = 48;

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 ^ self.0 >> 32
    }

    fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    /// An expression, and how the agent shows its value.
    fn value(&mut self, ty: &str) -> (String, String) {
        let bits = self.next().cast_signed();
        let cast = |value: i64| (format!("({ty}) {value}L"), value.to_string());
        match ty {
            "boolean" => ((bits < 0).to_string(), (bits < 0).to_string()),
            "byte" => cast((bits as i8).into()),
            "char" => cast((bits as u16).into()),
            "short" => cast((bits as i16).into()),
            "int" => cast((bits as i32).into()),
            "long" => cast(bits),
            // These are never NaN, whose bits a processor may change.
            "float" => (
                format!("Float.intBitsToFloat({})", bits as i32 & !(1 << 23)),
                (bits as i32 & !(1 << 23)).to_string(),
            ),
            "double" => {
                (format!("Double.longBitsToDouble({}L)", bits & !(1 << 52)), (bits & !(1 << 52)).to_string())
            }
            _ if bits % 3 == 0 => ("null".to_owned(), "null".to_owned()),
            "String" => ("\"\"".to_owned(), "java.lang.String".to_owned()),
            "Object" if bits < 0 => ("1".to_owned(), "java.lang.Integer".to_owned()),
            "Object" => ("2L".to_owned(), "java.lang.Long".to_owned()),
            _ => ("new int[0]".to_owned(), "int[]".to_owned()),
        }
    }
}

#[derive(Default)]
struct Generated {
    methods: String,
    defaults: String,
    calls: String,
    entered: Vec<String>,
    ended: Vec<String>,
}

impl Generated {
    fn add(&mut self, number: usize, random: &mut Random) {
        let modifiers = ["static", "static synchronized", "synchronized", "private", "default"][number % 5];
        let most = 255 - usize::from(!modifiers.contains("static"));
        let (mut slots, mut types) =
            (if number < 6 { most } else { random.below(if number < 12 { 120 } else { 14 }) }, Vec::new());
        // One has 255 parameters.
        let choices = if number == 0 { &TYPES[..5] } else { &TYPES[..] };
        while slots > 0 {
            let ty = choices[random.below(choices.len())];
            if let Some(left) = slots.checked_sub(1 + usize::from(matches!(ty, "long" | "double"))) {
                slots = left;
                types.push(ty);
            }
        }
        let (expressions, mut shown): (Vec<_>, Vec<_>) = types.iter().map(|ty| random.value(ty)).unzip();
        let line = |shown: &[String]| {
            Vec::from_iter(shown.iter().enumerate().map(|(index, value)| format!("p{index}={value}")))
                .join(" ")
        };
        self.entered.push(line(&shown));
        // The code that changes 255 arguments would be too long to be compiled.
        let is_rotated = number >= 6 && random.below(2) == 0;
        for index in (0..types.len()).filter(|_| is_rotated) {
            if let Some(next) = (index + 1..types.len()).find(|&next| types[next] == types[index]) {
                shown[index] = shown[next].clone();
            }
        }
        self.ended.push(line(&shown));

        let name = format!("generated{number}{}", if is_rotated { "Rotated" } else { "" });
        let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..types.len()).map(item)).join(", ");
        let (parameters, names) =
            (list(&|index| format!("{} p{index}", types[index])), list(&|index| format!("p{index}")));
        let mut body = format!("Signatures.print(new Object[] {{{names}}});");
        for (index, ty) in types.iter().enumerate().step_by(3) {
            write!(body, " p{index} = {};", random.value(ty).0).unwrap();
        }
        let result = TYPES[random.below(TYPES.len())];
        let end = format!("if (Signatures.fails) throw new Error(); return {};", random.value(result).0);
        let owner = if modifiers == "default" { &mut self.defaults } else { &mut self.methods };
        writeln!(owner, "{modifiers} {result} {name}({parameters}) {{ {body} {end} }}").unwrap();
        let call = format!("new Signatures().{name}({})", expressions.join(", "));
        writeln!(
            self.calls,
            "fails = {}; try {{ {call}; }} catch (Error error) {{ if (!fails) throw error; }}",
            random.below(3) == 0
        )
        .unwrap();
    }
}

const PRINT: &str = r#"
static boolean fails;

static void print(Object[] values) {
    StringBuilder line = new StringBuilder();
    for (int index = 0; index < values.length; index++) {
        Object value = values[index];
        if (value instanceof Float) value = Float.floatToRawIntBits((Float) value);
        else if (value instanceof Double) value = Double.doubleToRawLongBits((Double) value);
        else if (value instanceof Character) value = (int) (Character) value;
        else if (value instanceof Integer && (Integer) value == 1) value = "java.lang.Integer";
        else if (value instanceof Long && (Long) value == 2) value = "java.lang.Long";
        else if (value instanceof String || value instanceof int[]) value = value.getClass().getTypeName();
        line.append(index == 0 ? "p" : " p").append(index).append('=').append(value);
    }
    System.out.print("got: " + line + "\n");
}
"#;

#[test]
fn the_handler_sees_what_java_passed() {
    let seed: u64 = std::env::var("JVMTI_SEED")
        .map_or(jdk().version().into(), |seed| seed.parse().expect("a number as the seed"));
    let (mut random, mut generated, scratch) = (Random(seed), Generated::default(), Scratch::new());
    (0..METHODS).for_each(|number| generated.add(number, &mut random));
    let Generated { methods, defaults, calls, entered, ended } = generated;
    let source = scratch.path().join("Signatures.java");
    let main = format!("public static void main(String[] args) {{\n{calls}}}");
    let class = format!("public class Signatures implements SignaturesFace {{\n{PRINT}{methods}{main}}}");
    fs::write(&source, format!("{class}\ninterface SignaturesFace {{\n{defaults}}}")).unwrap();
    // The names come from one table or the other.
    let names = if seed.is_multiple_of(2) { "-g" } else { "-parameters" };
    run_tool(jdk().tool("javac").args(["-J-XX:TieredStopAtLevel=1", names]).arg(&source));

    let output =
        Java::program("hooks/Signatures").class_path(scratch.path()).agent("hooks", "signatures").run();
    assert_eq!(output.after("entered: "), entered, "seed {seed}\n{output}");
    assert_eq!(output.after("got: "), ended, "seed {seed}\n{output}");
    assert_eq!(output.after("ended: "), ended, "seed {seed}\n{output}");
}
