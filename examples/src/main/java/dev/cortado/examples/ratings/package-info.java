/** The ratings that a recommender learns from, its baselines and its scores. */
@NullMarked
package dev.cortado.examples.ratings;

import org.jspecify.annotations.NullMarked;
