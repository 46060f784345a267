/**
 * Argument checks ({@code Arguments}) and error naming ({@code Errors}) for all modules, so that
 * messages have one form: "call: name is value; expected ...". {@code OneTimeWarning} is for what
 * is doubtful but allowed.
 */
@NullMarked
package dev.cortado.internal.check;

import org.jspecify.annotations.NullMarked;
