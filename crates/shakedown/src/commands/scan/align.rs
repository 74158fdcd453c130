//! Gives the calls that a page made the names that the document has for them, so that a flaw has one id.

use shakedown_model::{Api, Request, Scenario, Slot, Source};

/// `base_path` is where the document's operations answer.
pub fn align(scenario: &mut Scenario, api: &Api, base_path: &str) {
    for index in 0..scenario.steps.len() {
        let step = &mut scenario.steps[index];
        let Some(request) = step.request_mut() else { continue };
        let Some((template, renames)) = documented(request, api, base_path) else { continue };
        let rename = |name: &mut String| {
            if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
                name.clone_from(new);
            }
        };
        request.path_params.iter_mut().for_each(|param| rename(&mut param.name));
        (request.path, request.base) = (template, None);
        step.operation = Some(format!("{} {}", request.method, request.path));
        for (own, step) in scenario.steps.iter_mut().enumerate() {
            for binding in &mut step.bindings {
                if let Slot::Path(name) = &mut binding.into
                    && own == index
                {
                    rename(name);
                }
                if let Source::Sent { step, slot: Slot::Path(name) } = &mut binding.from
                    && *step == index
                {
                    rename(name);
                }
            }
        }
    }
}

/// The document's template that has a variable wherever the request has one, and each variable's two names.
fn documented(
    request: &Request,
    api: &Api,
    base_path: &str,
) -> Option<(String, Vec<(String, String)>)> {
    let whole = format!("{}{}", request.base.as_deref().unwrap_or(base_path), request.path);
    let path = whole.strip_prefix(base_path)?;
    let variable = |segment: &str| Some(segment.strip_prefix('{')?.strip_suffix('}')?.to_owned());
    let of_method = api.operations.iter().filter(|own| own.method == request.method);
    of_method.map(|own| &own.template).find_map(|template| {
        let mut pairs = path.split('/').zip(template.split('/'));
        let names = |(ours, theirs): (&str, &str)| variable(ours).zip(variable(theirs));
        let fits = path.matches('/').count() == template.matches('/').count()
            && pairs.clone().all(|pair| pair.0 == pair.1 || names(pair).is_some());
        fits.then(|| (template.clone(), pairs.by_ref().filter_map(names).collect()))
    })
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Extract, Param, Step};

    use super::*;

    #[test]
    fn a_crawled_call_takes_the_documents_names_and_a_page_keeps_its_own() {
        let document = "{openapi: 3.1.0, paths: {'/pets/{petId}': {get: {}}}}";
        let api = shakedown_openapi::load("api.yaml", &mut |_| Ok(document.into())).unwrap().api;
        let get = |path: &str| {
            let (base, path_params) = (Some(String::new()), vec![Param::new("id", "7")]);
            let id = Source::Answer { step: 0, take: Extract::LocationId };
            Step::send(Request { base, path_params, ..Request::new("GET", path) }, None)
                .bind(Slot::Path("id".into()), id)
        };
        let mut scenario = Scenario::of(vec![get("/pets/{id}"), get("/api/pets/{id}")]);
        align(&mut scenario, &api, "/api");
        assert_eq!(scenario.steps[0], get("/pets/{id}"));
        let call = &scenario.steps[1];
        assert_eq!(call.operation.as_deref(), Some("GET /pets/{petId}"));
        assert_eq!(call.bindings[0].into, Slot::Path("petId".into()));
        assert_eq!(call.request().unwrap().path_params, [Param::new("petId", "7")]);
    }
}
