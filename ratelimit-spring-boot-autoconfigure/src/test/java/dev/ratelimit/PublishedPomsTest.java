package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

/** Gradle takes the highest version that anything asks for, and a missing version is that of our own Boot. */
class PublishedPomsTest {

    private static final String INHERITED_BY_USERS = "//*[local-name()='dependency']"
            + "[starts-with(*[local-name()='groupId'], 'org.springframework')]"
            + "[not(*[local-name()='optional' or local-name()='scope'])]";

    @Test
    void anApplicationIsAskedForNoBootNewerThanTheOldestSupported() throws XPathExpressionException {
        String newer = "count(" + INHERITED_BY_USERS + "[not(*[local-name()='version'] = '3.5.0')])";
        for (String pom : new String[] {"pom.xml", "../ratelimit-spring-boot-starter/pom.xml"}) {
            assertThat(XPathFactory.newInstance().newXPath().evaluate(newer, new InputSource(pom)))
                    .as(pom)
                    .isEqualTo("0");
        }
    }
}
