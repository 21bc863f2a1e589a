/** The adapter for the servlet stack and Spring MVC. */
@NullMarked
package dev.ratelimit.web.servlet;

import org.jspecify.annotations.NullMarked;
