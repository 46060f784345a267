package dev.cortado.models.internal.tokenizer;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the added tokens from the up to four files that list them, and the special tokens' roles.
 * A token has its id in the vocabulary, or else the next free one.
 */
final class AddedVocabulary {
  private final TokenTable vocabulary;
  private final Map<Integer, AddedToken> tokens = new TreeMap<>();
  private final Map<String, Integer> ids = new HashMap<>();
  private final Map<String, Integer> roles = new HashMap<>();
  private int nextId;

  AddedVocabulary(ModelFiles files, TokenizerFile file, Config settings, TokenizerClass kind) {
    vocabulary = file.vocabulary();
    nextId = vocabulary.size();
    Map<Integer, AddedToken> listed = new TreeMap<>();
    Config named = settings;
    // This key supersedes the two older files.
    boolean older = !settings.has("added_tokens_decoder");
    if (older) {
      named =
          withSpecialTokensMap(
              settings, TokenizerLoader.optional(files, "special_tokens_map.json"));
      Config extra = TokenizerLoader.optional(files, "added_tokens.json");
      for (String content : extra.keys()) {
        listed.put(extra.integer(content), AddedToken.plain(content, hasRole(named, content)));
      }
    }
    for (Config token : file.parts().objects("added_tokens")) {
      listed.put(token.integer("id"), AddedToken.of(token, token.flag("special", false)));
    }
    Config byId = settings.object("added_tokens_decoder");
    for (String id : byId.keys()) {
      Config token = byId.object(id);
      listed.put(parseId(id, settings), AddedToken.of(token, token.flag("special", false)));
    }
    listed.forEach(this::add);
    addRoles(named, kind);
    addOtherSpecialTokens(named);
    if (kind == TokenizerClass.WHISPER) {
      // The files do not call timestamps special, but they are no part of a decoded text.
      tokens.replaceAll((_, token) -> token.content().startsWith("<|") ? token.asSpecial() : token);
    }
    Config padding = file.parts().object("padding");
    if (padding.has("pad_token") && !roles.containsKey("pad")) {
      roles.put("pad", addNamed(AddedToken.plain(padding.string("pad_token"), true)));
    }
  }

  Map<Integer, AddedToken> tokens() {
    return tokens;
  }

  Map<String, Integer> roles() {
    return Map.copyOf(roles);
  }

  /** Returns the id of a role that must have a token. */
  int id(String role) {
    Integer id = roles.get(role);
    if (id == null) {
      throw vocabulary.error("the tokenizer needs a " + role + "_token in tokenizer_config.json");
    }
    return id;
  }

  /** Returns the id of a token that the vocabulary must have. */
  int idOf(String content) {
    int id = ids.getOrDefault(content, vocabulary.id(content));
    if (id == Trie.NONE) {
      throw vocabulary.error(
          "it lacks the token " + FileErrors.quote(content) + ", which its settings need");
    }
    return id;
  }

  /** Returns a role's token and its id, as a post-processor names them. */
  List<Object> reference(String role) {
    return List.of(Objects.requireNonNull(tokens.get(id(role))).content(), id(role));
  }

  private static Config withSpecialTokensMap(Config settings, Config map) {
    Config named = settings;
    for (String key : map.keys()) {
      if (key.endsWith("_token") && map.has(key)) {
        named = named.with(key, map.value(key));
      } else if (key.endsWith("_special_tokens") && map.value(key) instanceof List<?> more) {
        named = named.with(key, Stream.concat(settings.list(key).stream(), more.stream()).toList());
      }
    }
    return named;
  }

  private static boolean hasRole(Config named, String content) {
    return TokenizerLoader.ROLES.stream()
        .map(role -> token(named, role + "_token"))
        .anyMatch(token -> token != null && token.content().equals(content));
  }

  private static int parseId(String id, Config settings) {
    try {
      return Integer.parseInt(id);
    } catch (NumberFormatException e) {
      throw settings.error(
          "added_tokens_decoder has the key " + FileErrors.quote(id) + "; expected an id");
    }
  }

  private void addRoles(Config named, TokenizerClass kind) {
    for (String role : TokenizerLoader.ROLES) {
      String key = role + "_token";
      AddedToken usual = kind.token(role);
      AddedToken token = named.keys().contains(key) ? token(named, key) : usual;
      if (token != null) {
        boolean strips = usual != null && usual.leftStrip() && named.value(key) instanceof String;
        roles.put(role, addNamed(strips ? token.withLeftStrip() : token));
      }
    }
  }

  private void addOtherSpecialTokens(Config named) {
    for (String key : named.keys()) {
      AddedToken token = key.endsWith("_token") ? token(named, key) : null;
      if (token != null) {
        addNamed(token);
      }
    }
    for (String key : List.of("extra_special_tokens", "additional_special_tokens")) {
      Object value = named.value(key);
      for (Object item : value instanceof Map<?, ?> byName ? byName.values() : named.list(key)) {
        AddedToken token = token(Config.of(key, Collections.singletonMap(key, item)), key);
        if (token != null && !ids.containsKey(token.content())) {
          add(Trie.NONE, token);
        }
      }
    }
  }

  /** Reads a special token, which is a string or an object. Flags such as add_bos_token are not. */
  private static @Nullable AddedToken token(Config named, String key) {
    Object value = named.value(key);
    AddedToken token =
        value instanceof String content
            ? AddedToken.plain(content, true)
            : value instanceof Map ? AddedToken.of(named.object(key), true) : null;
    return token == null || token.content().isEmpty() ? null : token;
  }

  /** A token that is already listed keeps its options, and becomes special. */
  private int addNamed(AddedToken token) {
    int id = ids.getOrDefault(token.content(), Trie.NONE);
    return add(id, tokens.getOrDefault(id, token).asSpecial());
  }

  private int add(int listedId, AddedToken token) {
    int id = ids.getOrDefault(token.content(), vocabulary.id(token.content()));
    if (token.content().isEmpty()) {
      return id;
    }
    if (id == Trie.NONE) {
      boolean gap =
          listedId >= 0 && listedId < vocabulary.size() && vocabulary.token(listedId) == null;
      id = gap ? listedId : nextId++;
    }
    vocabulary.check(token.content(), id);
    ids.put(token.content(), id);
    tokens.put(id, token);
    return id;
  }
}
