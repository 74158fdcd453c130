//! The project file, with only the libraries that the suite uses.

use super::rows;
use crate::File;
use crate::plan::Plan;

const POM: &str = include_str!("../../assets/junit/pom.xml");
const END: &str = "  </dependencies>";
const WIREMOCK: [&str; 3] = ["org.wiremock", "wiremock-standalone", "3.13.1"];

pub fn file(plan: &Plan) -> File {
    let libraries =
        plan.mocks.first().map(|_| WIREMOCK).into_iter().chain(rows::dependencies(plan));
    let added: String = libraries.map(dependency).collect();
    File::text("pom.xml", POM.replace(END, &(added + END)))
}

fn dependency([group, artifact, version]: [&str; 3]) -> String {
    format!(
        "    <dependency>
      <groupId>{group}</groupId>
      <artifactId>{artifact}</artifactId>
      <version>{version}</version>
      <scope>test</scope>
    </dependency>
"
    )
}
