package dev.cortado.examples.ratings;

import java.util.List;

/** The users and the items that occur in the training set. */
public record Catalogue(Ids users, Ids items) {
  static Catalogue of(List<Event> events) {
    return new Catalogue(
        Ids.of(events.stream().map(Event::user)), Ids.of(events.stream().map(Event::item)));
  }

  List<Rating> encode(List<Event> events) {
    return events.stream()
        .map(e -> new Rating(users.indexOf(e.user()), items.indexOf(e.item()), (float) e.rating()))
        .toList();
  }
}
