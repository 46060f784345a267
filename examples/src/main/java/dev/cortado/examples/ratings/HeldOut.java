package dev.cortado.examples.ratings;

import java.util.List;

/**
 * One user's ratings in order of time, of which the last are to be predicted.
 *
 * @param first the position of the first that is held out
 */
public record HeldOut(List<Rating> history, int first) {
  /** Returns the ratings that are held out. */
  List<Rating> ratings() {
    return history.subList(first, history.size());
  }

  /** Returns the held-out ratings of all these users. */
  static List<Rating> ratingsOf(List<HeldOut> users) {
    return users.stream().flatMap(user -> user.ratings().stream()).toList();
  }
}
