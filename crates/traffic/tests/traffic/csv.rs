use shakedown_model::Param;

use crate::{assert_reads_alike_resaved, import};

pub const SAMPLE: &str = r#""1.5","HTTP/JSON","","POST","/loans","50001","8080","sum:10,zip:007,note:a, b,ok:true","Bearer t"
"1.6","HTTP","","GET","/lost","8080","8081","",""
"1.7","HTTP","","GET","/risk?id=1","8080","8081","",""
"1.8","HTTP/JSON","200","","","8081","8080","id:1,at:12:30,id:2,at:null",""
"1.9","HTTP/JSON","201","","","8080","50001","ACCEPTÉ","Bearer t"
"2.0","HTTP","200","","","8080","50009","",""
"2.1","HTTP","what","","","8080","50009","",""
"#;

#[test]
fn rows_are_paired_by_their_ports() {
    let found = import(SAMPLE);
    assert_eq!(
        found.lines(),
        [
            r#"POST http://127.0.0.1:8080/loans {"sum":10,"zip":"007","note":"a, b","ok":true} -> 201 "ACCEPTÉ""#,
            "GET http://127.0.0.1:8081/lost -> none",
            r#"GET http://127.0.0.1:8081/risk?id=1 -> 200 [{"id":1,"at":"12:30"},{"id":2,"at":null}]"#,
        ]
    );
    let first = &found.recorded[0];
    assert_eq!((first.started, first.ended, first.client.as_str()), (1.5, 1.9, ""));
    assert_eq!(first.request.headers, [Param::new("Authorization", "Bearer t")]);
    assert_eq!(found.recorded[2].client, "127.0.0.1:8080");
    assert_eq!(
        found.skipped(),
        [("answer whose request was not recorded", 1), ("broken entry", 1)]
    );
    found.assert_note("types are a guess");
}

#[test]
fn spreadsheet_copies_read_alike() {
    assert_reads_alike_resaved(SAMPLE);
    let clean = import(SAMPLE);
    for copy in [
        format!("sep=;\n{}", SAMPLE.replace("\",\"", "\";\"").replace("\"1.", "\"1,")),
        SAMPLE.replace("\",\"", "\t").replace('"', ""),
        format!(
            "Our log\n\nTime,Protocol,Status,Method,URI,Source port,Destination port,Body\n{SAMPLE}"
        ),
        format!("a,b,c,d,e,f,g,h\n{SAMPLE}").replace('\n', "\r"),
    ] {
        let copy = import(copy);
        assert_eq!(
            (copy.lines(), copy.skipped(), copy.recorded[0].started),
            (clean.lines(), clean.skipped(), 1.5)
        );
    }
}

#[test]
fn a_header_row_places_the_columns() {
    let found = import(
        "tcp.srcport,tcp.dstport,http.request.uri,http.request.method,http.response.code,http.host,http.cookie\n\
         5000,80,/a,GET,,shop.test,s=1\n80,5000,,,204,,\n",
    );
    assert_eq!(found.lines(), ["GET http://shop.test/a -> 204"]);
    assert_eq!(found.recorded[0].request.cookies, [Param::new("s", "1")]);
}

#[test]
fn half_a_row_is_not_taken_for_a_whole_one() {
    let found = import(&SAMPLE[..SAMPLE.find("CEPT").unwrap()]);
    assert!(found.recorded[0].response.is_none());
    found.assert_note("cut off in line 5");
}

#[test]
fn a_cell_may_hold_line_breaks_but_a_stray_quote_takes_no_rows() {
    let found =
        import("1,HTTP,,PUT,/a,9,80,\"n:a\r\nb\"\n2,HTTP,200,,,80,9,\"5\n3,HTTP,,GET,/b,9,80,\n");
    assert_eq!(
        found.lines(),
        [r#"PUT http://127.0.0.1/a {"n":"a\nb"} -> 200 5"#, "GET http://127.0.0.1/b -> none"]
    );
    assert_eq!(found.recorded[1].place, "line 4");
}
