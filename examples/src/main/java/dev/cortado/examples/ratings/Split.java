package dev.cortado.examples.ratings;

import dev.cortado.CortadoException;
import dev.cortado.examples.run.Checksum;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Ratings split by time. Of each user's, the last tenth is for testing and the tenth before it for
 * validation, both rounded down.
 *
 * @param histories each user's training ratings, in order of time
 */
public record Split(
    Catalogue catalogue,
    List<List<Rating>> histories,
    List<HeldOut> validation,
    List<HeldOut> test) {
  private static final int PARTS = 10;

  /** Splits ratings that come in any order. */
  public static Split byTime(List<Event> events) {
    List<List<Event>> byUser = Event.byUser(events);
    Catalogue catalogue =
        Catalogue.of(byUser.stream().flatMap(all -> trainingPart(all).stream()).toList());
    List<List<Rating>> histories = new ArrayList<>();
    List<HeldOut> validation = new ArrayList<>();
    List<HeldOut> test = new ArrayList<>();
    for (List<Event> ofOneUser : byUser) {
      List<Rating> all = catalogue.encode(ofOneUser);
      histories.add(trainingPart(all));
      int firstOfTest = all.size() - all.size() / PARTS;
      if (firstOfTest < all.size()) {
        validation.add(new HeldOut(all.subList(0, firstOfTest), histories.getLast().size()));
        test.add(new HeldOut(all, firstOfTest));
      }
    }
    if (test.isEmpty()) {
      throw new CortadoException(
          "no user has %s ratings, so none can be held out for testing".formatted(PARTS));
    }
    return new Split(catalogue, histories, validation, test);
  }

  private static <T> List<T> trainingPart(List<T> all) {
    return all.subList(0, all.size() - 2 * (all.size() / PARTS));
  }

  /** Returns all the training ratings. */
  public List<Rating> training() {
    return histories.stream().flatMap(List::stream).toList();
  }

  /** Returns the mean of the training ratings. */
  public double mean() {
    return training().stream().mapToDouble(Rating::value).average().orElseThrow();
  }

  /** Returns the sizes, in words. */
  public String summary() {
    return String.format(
        Locale.ROOT,
        "%,d training, %,d validation and %,d test ratings; %,d users and %,d items",
        training().size(),
        HeldOut.ratingsOf(validation).size(),
        HeldOut.ratingsOf(test).size(),
        catalogue.users().size() - 1,
        catalogue.items().size() - 1);
  }

  /** Returns words that tell this split from any other. */
  public String fingerprint() {
    Checksum checksum = new Checksum();
    for (List<Rating> part :
        List.of(training(), HeldOut.ratingsOf(validation), HeldOut.ratingsOf(test))) {
      RatingBatch all = RatingBatch.of(part);
      checksum.add(all.users()).add(all.items()).add(all.values());
    }
    return training().size() + " training ratings, " + checksum;
  }
}
