use super::*;

fn naive(pattern: &[u8], text: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'*', rest @ ..] => (0..=text.len()).any(|skip| naive(rest, &text[skip..])),
        [byte, rest @ ..] => text.first() == Some(byte) && naive(rest, &text[1..]),
    }
}

/// Every string over `alphabet` of 1 to `length` letters.
fn strings(alphabet: &str, length: usize) -> Vec<String> {
    let longer = |shorter: &Vec<String>| {
        Some(shorter.iter().flat_map(|text| alphabet.chars().map(move |c| format!("{text}{c}"))).collect())
    };
    std::iter::successors(Some(vec![String::new()]), longer).skip(1).take(length).flatten().collect()
}

/// Takes a method as `package.Class.method(descriptor)`, and then `:Supertype`, `@OfMethod` and `@@OfClass`.
/// With `?`, there may be more supertypes.
fn verdict(pattern: &str, method: &str) -> Option<bool> {
    let words: Vec<_> = method.split(' ').collect();
    let after = |mark| -> Vec<_> {
        let marked = words.iter().filter_map(|word| word.strip_prefix(mark));
        marked.filter(|name| !name.starts_with('@')).map(String::from).collect()
    };
    let (name, descriptor) = words[0].find('(').map_or((words[0], "()V"), |at| words[0].split_at(at));
    let (class, name) = name.rsplit_once('.').unwrap();
    let class = ClassFacts {
        source_file: None,
        name: class.into(),
        supertypes: after(":"),
        has_all_supertypes: !words.contains(&"?"),
        annotations: after("@@"),
    };
    let methods = Methods::matching(pattern).unwrap();
    let verdict =
        methods.matches(&class, MethodFacts { name, descriptor, annotations: &after("@"), lines: &[] });
    let passes_filters = methods.may_match(&class, None)
        && methods.may_match(&class, Some(name))
        && methods.may_match_file(&class, method.replace('.', "/").as_bytes())
        && methods.may_match_with(&[after("@"), after("@@")].concat());
    assert!(passes_filters || verdict == Some(false), "{pattern} {method}");
    verdict
}

#[track_caller]
fn assert_selects(pattern: &str, selected: &[&str], others: &[&str]) {
    for (methods, expected) in [(selected, true), (others, false)] {
        for method in methods {
            assert_eq!(verdict(pattern, method), Some(expected), "`{pattern}` on {method}");
        }
    }
}

#[test]
fn a_glob_and_its_class_filter_agree_with_a_naive_matcher() {
    let (classes, names) = (strings("ab.", 3), strings("ab", 4));
    let globs = strings("ab.*", 4).into_iter().filter(|pattern| pattern.contains('*'));
    for methods in globs.filter_map(|pattern| Methods::matching(&pattern).ok()) {
        for class in classes.iter().map(|class| ClassFacts::named(class)) {
            let expected = |name: &String| {
                naive(methods.pattern.as_bytes(), format!("{}.{name}", class.name).as_bytes())
            };
            let matches = |name| {
                methods.matches(&class, MethodFacts { name, descriptor: "()V", annotations: &[], lines: &[] })
            };
            assert!(names.iter().all(|name| matches(name) == Some(expected(name))), "{methods:?} {class:?}");
            assert_eq!(methods.may_match(&class, None), names.iter().any(expected), "{methods:?} {class:?}");
        }
    }
}

#[test]
fn a_plain_name_is_matched_in_full_whatever_its_characters() {
    assert_selects("Shop.price", &["Shop.price"], &["a.Shop.price", "Shop$price.invoke", "Shop.prices"]);
    assert_selects("*.run", &["a.B.run"], &["a.run.main"]);
    for name in ["a.Vector.+", "a.B.c+", "a.B+.c", "a.B.issue#1", "a.B.c::d", "a.B.c@d", "a.B.swap!"] {
        assert_selects(name, &[name], &["a.B.e"]);
    }
}

#[test]
fn what_people_type_is_that_method_or_the_whole_class() {
    for pattern in ["java.util.ArrayList#add", "java.util.ArrayList::add", "ArrayList#add", "*List::add"] {
        assert_selects(pattern, &["java.util.ArrayList.add"], &["java.util.ArrayList.get", "a.Set.add"]);
    }
    for pattern in ["java.util.ArrayList", "ArrayList"] {
        let others = ["java.util.ArrayList$Itr.next", "java.util.ArrayLists.of"];
        assert_selects(pattern, &["java.util.ArrayList.add", "java.util.ArrayList.<init>"], &others);
    }
    assert_selects("a.Shop::new", &["a.Shop.<init>"], &["b.a.Shop.<init>"]);
    assert_selects("a.*#get*", &["a.b.C.getD"], &["a.b.getaway.C.run"]);
}

#[test]
fn a_plus_takes_in_the_subtypes_and_waits_for_those_that_are_not_known() {
    for pattern in ["java.sql.Statement+.execute*", "Statement+#execute*"] {
        let selected = ["java.sql.Statement.executeLarge", "h2.S.execute :h2.T :java.sql.Statement ?"];
        assert_selects(pattern, &selected, &["h2.C.execute :h2.T", "h2.S.close :java.sql.Statement ?"]);
        assert_eq!(verdict(pattern, "h2.C.execute :h2.T ?"), None);
    }
    assert_selects("java.util.Map.Entry+", &["a.B.c :java.util.Map$Entry"], &["a.B.c :java.util.Map"]);
    assert_selects("a.*|!Closeable+", &["a.B.c"], &["a.B.c :java.io.Closeable ?", "b.B.c ?"]);
    assert_eq!(verdict("a.*|!Closeable+", "a.B.c ?"), None);
}

#[test]
fn parameters_are_written_as_in_java() {
    let selected = ["Shop.price(Ljava/lang/String;I)J", "a.Shop.price(Lb/String;I)V"];
    let others =
        ["Shop.price(Ljava/lang/String;)J", "Shop.price(Ljava/lang/String;J)J", "Shop.price([La/String;I)J"];
    assert_selects("Shop.price(String, int)", &selected, &others);
    assert_selects("Shop.close()", &["Shop.close"], &["Shop.close(Z)V"]);
    let others = ["A.execute(ILa/String;)V", "A.execute", "a.executor.B.run(La/String;)V"];
    assert_selects(
        "*.execute*(String, ..)",
        &["A.execute(La/String;)V", "A.executeAll(La/String;[I)V"],
        &others,
    );
    assert_selects("a.*(int, .., int)", &["a.b.C.d(II)V", "a.B.c(IJJI)V"], &["a.B.c(I)V", "a.B.c(IIJ)V"]);
    assert_selects("A.b(*, byte[][], Object...)", &["A.b([I[[B[La/Object;)V"], &["A.b(I[B[La/Object;)V"]);
    for entry in ["Entry", "Map.Entry", "Map$Entry", "java.util.Map.Entry", "java.util.*"] {
        assert_selects(&format!("A.b({entry})"), &["A.b(Ljava/util/Map$Entry;)V"], &["A.b(La/MapEntry;)V"]);
    }
    assert_selects("A.b(a.C)", &["A.b(La/C;)V"], &["A.b(Lb/a/C;)V"]);
}

#[test]
fn an_annotation_is_the_methods_or_its_classs() {
    assert_selects("@a.GET", &["B.c @a.GET", "B.c @@a.GET"], &["B.c", "B.c @b.GET"]);
    assert_selects("@Timed a.*", &["a.B.c @m.Timed"], &["b.B.c @m.Timed", "a.B.c"]);
    assert_selects(
        "@Path  @GET *(int)",
        &["B.c(I)V @@a.Path @a.GET"],
        &["B.c(I)V @a.GET", "B.c @@a.Path @a.GET"],
    );
    assert_selects("a.* | !@Generated", &["a.B.c"], &["a.B.c @@l.Generated"]);
}

#[test]
fn exclusions_take_from_every_alternative_wherever_they_stand() {
    let selected = ["a.B.run", "h2.C.close", "a.settings.D.load"];
    let others = ["b.B.run", "a.B.setC", "h2.C.<init>", "a.gen.E.run"];
    assert_selects("!*.set*|a.*|h2.*|!*.<init>|!a.gen*", &selected, &others);
}

#[test]
fn a_malformed_pattern_is_refused_with_its_cause() {
    let long = "a.".repeat(600) + "b";
    for (pattern, cause) in [
        ("", "a class or a method"),
        ("A.b|", "a class or a method"),
        ("(int)", "a class or a method"),
        ("!A.b", "from which"),
        ("a/B.c", "with dots"),
        ("A.b(I)V", "nothing follows"),
        ("A.b(Lc;)", "no descriptor"),
        ("A.b(int", "no closing"),
        ("A.b(int,)", "missing"),
        ("A.b(.., int, ..)", "once"),
        ("A.b(List<String>)", "type arguments"),
        ("A.b(int count)", "without a name"),
        ("A.b(List+)", "as they are declared"),
        ("@Path(\"a\")", "values"),
        ("@", "missing"),
        ("A.b,A.c", "with `|`"),
        ("A.?", "only wildcard"),
        ("a..B.c", "missing"),
        ("A.", "missing"),
        ("A#", "missing"),
        ("+.a", "missing"),
        ("A. b", "no spaces"),
        (&long, "at most"),
    ] {
        let error = Methods::matching(pattern).expect_err(pattern).to_string();
        assert!(error.contains(cause), "{error}");
    }
}
