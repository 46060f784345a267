/** Lists the public API, and compares it with what has been promised. It is not published. */
@NullMarked
package dev.cortado.compatibility;

import org.jspecify.annotations.NullMarked;
