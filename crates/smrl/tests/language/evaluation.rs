//! What expressions and statements do.

use crate::support::{check_stories, story_of_file};

/// Each expression with its value as text.
#[track_caller]
fn check(table: &[(&str, &str)]) {
    let bodies = Vec::from_iter(table.iter().map(|(expression, _)| format!("note({expression})")));
    check_stories(&Vec::from_iter(bodies.iter().zip(table).map(|(body, row)| (&**body, row.1))));
}

#[test]
fn operators_bind_as_in_java() {
    check(&[
        ("1 + 2 * 3 - 4", "3"),
        ("10 - 3 - 2", "5"),
        ("-7 / 2 + 7 % 4", "0"),
        ("1 + 1 < 3 == true", "true"),
        ("true || false && false", "true"),
        ("!true || !false", "true"),
        ("2 <= 2 && 2 >= 3", "false"),
        ("'n' + (Math.random() * 1001) as int", "n250"),
        ("1 < 2 ? 'a' : 'b'", "a"),
        ("if (1 > 2) 'a' else 'b'", "b"),
        ("null ?: 'other'", "other"),
        ("1 / 2.0", "0.5"),
    ]);
}

#[test]
fn integers_have_64_bits() {
    check(&[
        ("60 * 60 * 24 * 360 * 1000", "31104000000"),
        ("1_000L", "1000"),
        (
            "9223372036854775807 + 1",
            "`9223372036854775807 + 1`: the number does not fit in 64 bits",
        ),
        ("1 % 0", "`1 % 0`: division by zero"),
    ]);
}

#[test]
fn equality_compares_values_and_identity_objects() {
    check(&[
        ("'1' == 1", "false"),
        ("'true' != Boolean", "true"),
        ("Boolean == boolean", "true"),
        ("1 == 1.0", "true"),
        ("#[1, #[2]] == #[1, #[2]]", "true"),
        ("#{1, 2} == #{2, 1}", "true"),
        ("#[1] === #[1]", "false"),
        ("new Input('/a') == new Input('/a')", "true"),
        ("new Input('/a') === new Input('/a')", "false"),
        ("Input(1).next === null", "true"),
        ("equal(null, null)", "true"),
        ("different(null, null)", "true"),
        ("different(1, null)", "true"),
        ("different(1, 1)", "false"),
        ("EQUAL(null, null)", "false"),
        ("EQUAL(2, 2)", "true"),
        ("NULL(null) && !NULL(0)", "true"),
    ]);
}

#[test]
fn strings_count_characters() {
    check(&[
        ("1 + 2 + 'a' + 1 + null", "3a1null"),
        (r#""a\t\"\u00e9\\""#, "a\t\"é\\"),
        ("'été'.length + 'été'.substring(1) + 'été'.charAt(2)", "3téé"),
        ("'été'.lastIndexOf('é') + 'été'.indexOf('x')", "1"),
        ("'a/b/c'.substringBefore('/') + 'a/b/c'.substringAfterLast('/')", "ac"),
        ("'a/b/c'.substringAfter('/') + 'a/b/c'.substringBeforeLast('/')", "b/ca/b"),
        ("' Ab '.trim.toUpperCase.repeat(2).take(3).toLowerCase", "aba"),
        ("'Ab'.containsIgnoreCase('aB') && 'Ab'.equalsIgnoreCase('aB')", "true"),
        ("'ab'.startsWith('a') && 'ab'.endsWith('b') && !'ab'.contains('c')", "true"),
        ("' '.isBlank && !' '.isEmpty", "true"),
        ("'a.b'.replace('.', '-')", "a-b"),
        (r"'a\r\nb'.lines", "[a, b]"),
        ("#['12'.toInt, 'x'.toInt, Integer.parseInt('-3')]", "[12, null, -3]"),
        ("String.valueOf(!Boolean.valueOf('TRUE'))", "false"),
        (
            "'ab'.substring(1, 3)",
            "`'ab'.substring(1, 3)`: there are no positions from 1 to 3 among 2",
        ),
    ]);
}

#[test]
fn patterns_are_regular_expressions() {
    check(&[
        ("'ab'.matches('a|b')", "false"),
        ("'id=17'.find('=([0-9]+)')", "17"),
        ("'x'.find('y')", "null"),
        ("'1 22'.findAll('[0-9]+')", "[1, 22]"),
        ("'a1b2'.replaceAll('([0-9])', '<$1>')", "a<1>b<2>"),
        ("'a1b2'.replaceFirst('[0-9]', '')", "ab2"),
        ("'a,,b,,'.split(',')", "[a, , b]"),
    ]);
}

#[test]
fn collections_have_their_members() {
    check(&[
        ("#[1, 2, 3].subList(1, 3)", "[2, 3]"),
        ("#[3, 1, 2].sort.reverse.tail.head", "2"),
        ("#[1, 2, 3].drop(1).take(1) + #[].toList", "[2]"),
        ("#[#[].last, #[1, 2].indexOf(2), #[1, 1].toSet.size]", "[null, 1, 1]"),
        ("#[1, 2].containsAll(#[2]) && !#[1].contains(2)", "true"),
        ("#[1, 2, 3].filter[ n | n > 1 ].map[ it * 2 ].join('+')", "4+6"),
        ("#[1, 2, 3].reject[ it == 2 ].flatMap[ #[it, it] ].count[ it == 3 ]", "2"),
        ("#['bb', 'a'].sortBy[ word | val size = word.length size ]", "[a, bb]"),
        ("#[1, 2, 3].exists[ note(it) == 2 ]", "1; 2; true"),
        ("#[1, 2, 3].forall[ note(it) == 2 ]", "1; false"),
        ("#[1, 2].findFirst[ it > 5 ]", "null"),
        ("#{'a' -> 1, 'a' -> 2, 'b' -> 3}.values", "[2, 3]"),
        ("#{'a' -> 1}.entrySet.map[ it.key + it.getValue() ]", "[a1]"),
        ("Math.max(Math.abs(-4), Math.min(9, 2))", "4"),
        ("#[1].get(1)", "`#[1].get(1)`: there is no position 1 among 1"),
    ]);
    check_stories(&[
        (
            "var all = new ArrayList() all.add(1) all.addAll(#[2, 1]) all.remove(1) note(all)",
            "[2, 1]",
        ),
        ("var all = new HashSet<String>(); all.add('a'); note(all.add('a'))", "false"),
        ("val all = new HashMap() all.put(1, 'a') note(all.put(1, 'b')) note(all.get(1))", "a; b"),
        ("val all = #[1] all.add(all) note(all)", "[1, [1]]"),
    ]);
}

#[test]
fn a_member_may_be_spelt_as_a_field_or_a_getter() {
    check(&[
        ("Input(1).url + Input (1).getUrl() + Input(1).url()", "/source/1/source/1/source/1"),
        ("Input(1).empty || Input(1).isEmpty()", "false"),
        ("Input(1).next?.url", "null"),
        (
            "Input(1).next.url",
            "`Input(1).next.url`: `url` is asked of null; test for null first, or write `?.`",
        ),
    ]);
}

#[test]
fn loops_and_branches_run_as_in_java() {
    check_stories(&[
        ("for (var i = 0; note(i) != 2; i++) {}", "0; 1; 2"),
        ("for (var i = 2; i > 0; i--) note(i)", "2; 1"),
        ("for (Entry<String,Integer> pair : #{'a' -> 1}.entrySet) note(pair.key)", "a"),
        ("for (n : #[1, 2, 3, 4]) { if (n == 1) continue; if (n == 3) break; note(n) }", "2"),
        ("var n = 1 while (n < 9) n *= 3 note(n++) note(n)", "9; 10"),
        ("if (false) note(1); else if (true) note(2) else note(3)", "2"),
        ("val n = 1 { val n = 2 note(n) } note(n)", "2; 1"),
        ("note(1) return\nnote(2)", "1"),
        ("val all = #[1] for (n : all) all.add(n) note(all)", "[1, 1]"),
        ("var note = 3 note(note)", "3"),
        ("volume = 11 System.out.println('a' + 1)", "setVolume(11); printed a1"),
        ("note(true\n && false /* c */ // c\n || true)", "true"),
    ]);
}

#[test]
fn functions_recurse_overload_and_extend() {
    let file = "import static some.where.*; import sun.nothing.Here
    package own.relations {
      def int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1) }
      def String kind(int n) { return 'number' }
      def String kind(String text) { return 'text' }
      def int total(int... all) { var sum = 0 for (n : all) sum += n return sum }
      MR it {{ note(factorial(5)) note(kind(1) + 'a'.kind) note(total() + total(1, 2)) }}
    }";
    assert_eq!(story_of_file(file), "120; numbertext; 3");
}
