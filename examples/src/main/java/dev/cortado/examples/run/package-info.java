/** What every example shares: its command line, its output folder and its saved model. */
@NullMarked
package dev.cortado.examples.run;

import org.jspecify.annotations.NullMarked;
