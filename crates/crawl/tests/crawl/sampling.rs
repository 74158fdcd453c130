//! Endless sites end, and distinct pages are kept.

use axum::response::IntoResponse;

use crate::support::{Site, html, missing, reached, run, settings};

/// Words that no other number gives.
fn prose(number: usize, words: usize) -> String {
    let mut state = number as u64 + 1;
    let mut letter = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        char::from(b'a' + (state >> 59) as u8 % 26)
    };
    (0..words).map(|_| (0..6).map(|_| letter()).collect::<String>() + " ").collect()
}

fn number_in(line: &str) -> usize {
    line.rsplit(['/', '=']).next().unwrap().parse().unwrap_or(0)
}

#[tokio::test]
async fn endless_links_under_a_changing_banner_give_a_few_states() {
    let mut loads = 0;
    let site = Site::serve(move |asked| {
        loads += 1;
        let (number, banner) = (number_in(&asked.line), prose(loads, 30));
        html(format!(
            "<div class=advert>{banner}</div><h1>Nothing is planned for day {number}</h1>
            <a href=/day/{}>Next</a> <a href=/day/{}>Jump</a> <a href='/list?sort=a{loads}'>Sort</a>
            <a href=/room/{}>Another room</a> <a href=deeper/>Deeper</a>",
            number + 1,
            number * 2 + 7,
            prose(loads, 1).trim()
        ))
    })
    .await;
    let crawled = site.crawl("").await;
    let graph = &crawled.site.graphs[0];
    assert_eq!(crawled.site.noise, ["body > div.advert"]);
    assert!(graph.complete && graph.states.len() <= 6, "{:#?}", graph.states);
    assert!(site.log().len() < 100, "{:#?}", site.log());
}

#[tokio::test]
async fn distinct_pages_of_one_template_are_all_kept() {
    let site = Site::serve(|asked| {
        let number = number_in(&asked.line);
        let children = (number * 4 + 1..number * 4 + 5).filter(|child| *child < 300);
        let links: String =
            children.map(|child| format!("<a href=/p/{child}>{child}</a>")).collect();
        html(format!("<nav>{}</nav><p>{}</p><div>{links}</div>", prose(999, 60), prose(number, 25)))
    })
    .await;
    assert_eq!(site.crawl("").await.site.graphs[0].states.len(), 300);
}

#[tokio::test]
async fn pagination_and_like_items_are_sampled_and_the_odd_one_is_found() {
    let site = Site::serve(|asked| match number_in(&asked.line) {
        199 if asked.line.starts_with("GET /item") => html("<a href=/rare>Rare</a>"),
        number if asked.line.starts_with("GET /item") => {
            html(format!("<p>Item {number} is in stock"))
        }
        page => {
            let items =
                (0..200).filter(|_| page == 0).map(|n| format!("<li><a href=/item/{n}>Item</a>"));
            let (items, text) = (items.collect::<String>(), prose(page, 40));
            html(format!("<p>{text}<ul>{items}</ul><a href='/?page={}'>Older</a>", page + 1))
        }
    })
    .await;
    let crawled = site.crawl("").await;
    assert!(site.count("GET /item") < 20 && site.count("GET /?page") < 20, "{:#?}", site.log());
    assert!(reached(&crawled.site.graphs[0]).contains("GET /rare"));
    assert!(crawled.site.graphs[0].offered.contains("/item/100"));
}

#[tokio::test]
async fn each_filter_is_tried_alone_and_pages_that_take_two_parameters_are_all_found() {
    let site = Site::serve(|asked| {
        let set = asked.line.split_once('?').map_or("", |(_, query)| query);
        // Each filter leaves its own mark on the page's structure.
        let marks: String =
            set.split('&').map(|pair| format!("<select name='{pair}'></select>")).collect();
        let filters =
            "abcdefgh".chars().filter(|name| !set.contains(*name) && !asked.line.contains("/app"));
        let filters: String =
            filters.map(|name| format!("<a href='/?{set}&{name}x=1'>Only</a>")).collect();
        let modules = ["news", "shop", "team"].map(|name| {
            let actions = ["list", "show", "edit"]
                .map(|verb| format!("<a href='/app?m={name}&do={verb}'></a>"));
            format!("<a href='/app?m={name}'></a>{}", actions.concat())
        });
        html(marks + &filters + &modules.concat())
    })
    .await;
    let limited = shakedown_crawl::Settings { sample: 2, ..settings() };
    let crawled = run(&site.runner("").await, limited).await.0;
    let states = &crawled.site.graphs[0].states;
    let count = |start: &str, parameters| {
        states
            .iter()
            .filter(|own| own.url.starts_with(start) && own.url.matches('=').count() == parameters)
            .count()
    };
    assert_eq!([count("/?", 1), count("/app", 2)], [8, 9]);
    assert!(states.len() <= 25, "{states:#?}");
}

#[tokio::test]
async fn sitemaps_frames_downloads_and_old_charsets_are_read() {
    let site = Site::serve(|asked| match asked.line.as_str() {
        "GET /" => html("<frameset><frame src=/menu></frameset>"),
        "GET /menu" => (
            [("content-type", "text/html")],
            &b"<meta charset=latin1><a href=/file>Caf\xe9</a>"[..],
        )
            .into_response(),
        "GET /file" => {
            ([("content-disposition", "attachment; filename=a.csv")], "a,b").into_response()
        }
        "GET /robots.txt" => "Sitemap: https://shop.invalid/map.xml".into_response(),
        "GET /map.xml" => {
            "<urlset><url><loc>https://shop.invalid/lonely?a=1&amp;b=2</loc></url></urlset>"
                .into_response()
        }
        "GET /lonely?a=1&b=2" => html("No link leads here"),
        _ => missing(),
    })
    .await;
    let crawled = site.crawl("").await;
    let pages = Vec::from_iter(crawled.site.graphs[0].states.iter().map(|state| &state.page));
    assert_eq!(
        Vec::from_iter(pages.iter().map(|page| &page.text)),
        ["", "Café", "a,b", "No link leads here"]
    );
    assert_eq!(pages[2].download.as_deref(), Some("a.csv"));
}

#[tokio::test]
async fn a_spent_budget_leaves_an_incomplete_graph() {
    let site = Site::serve(|asked| {
        let number = number_in(&asked.line);
        html(format!("{}<a href=/p/{}>Read on</a>", prose(number, 30), number + 1))
    })
    .await;
    let limited = shakedown_crawl::Settings { max_pages: 40, ..settings() };
    let crawled = run(&site.runner("").await, limited).await.0;
    let graph = &crawled.site.graphs[0];
    assert_eq!((graph.states.len(), graph.complete), (40, false));
    assert!(crawled.scenarios.iter().all(|scenario| scenario.steps.len() <= 12));
}
