/** What every web stack shares: the request's stages, the client's address, request matching and the response. */
@NullMarked
package dev.ratelimit.web;

import org.jspecify.annotations.NullMarked;
