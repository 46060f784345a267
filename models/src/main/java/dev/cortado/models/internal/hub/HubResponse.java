package dev.cortado.models.internal.hub;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * An answer whose body is read with a timeout for each piece. The JDK's own streams wait forever on
 * a server that stalls.
 */
final class HubResponse implements AutoCloseable {
  private final URI address;
  private final int status;
  private final HttpHeaders headers;
  private final Duration timeout;
  private final BlockingQueue<Piece> pieces = new LinkedBlockingQueue<>();
  private volatile Flow.@Nullable Subscription subscription;

  /** Some bytes, or without them the end of the body. */
  private record Piece(@Nullable List<ByteBuffer> buffers, @Nullable Throwable failure) {}

  HubResponse(
      HttpResponse<Flow.Publisher<List<ByteBuffer>>> response,
      HttpHeaders headers,
      Duration timeout) {
    this.address = response.uri();
    this.status = response.statusCode();
    this.headers = headers;
    this.timeout = timeout;
    // The client gives no body with a proxy's refusal to open a tunnel.
    if (response.body() == null) {
      pieces.add(new Piece(null, new IOException("no body")));
    } else {
      response.body().subscribe(new Receiver());
    }
  }

  URI address() {
    return address;
  }

  int status() {
    return status;
  }

  HttpHeaders headers() {
    return headers;
  }

  Optional<String> header(String name) {
    return headers.firstValue(name);
  }

  /** Returns the next part of the body, or null at its end. */
  @Nullable List<ByteBuffer> next() throws IOException {
    Piece piece;
    try {
      piece = pieces.poll(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      throw Retries.interrupted();
    }
    if (piece == null) {
      throw HubException.ofConnection(address, new TimeoutException());
    }
    if (piece.failure() != null) {
      throw HubException.ofConnection(address, piece.failure());
    }
    Objects.requireNonNull(subscription).request(1);
    return piece.buffers();
  }

  byte[] readAll(int maxBytes) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (List<ByteBuffer> buffers = next(); buffers != null; buffers = next()) {
      for (ByteBuffer buffer : buffers) {
        if (buffer.remaining() > maxBytes - body.size()) {
          throw HubException.malformed("the hub's answer is over " + maxBytes + " bytes");
        }
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        body.writeBytes(bytes);
      }
    }
    return body.toByteArray();
  }

  @Override
  public void close() {
    Flow.Subscription current = subscription;
    if (current != null) {
      current.cancel();
    }
  }

  private final class Receiver implements Flow.Subscriber<List<ByteBuffer>> {
    // Enough to keep the socket busy while the reader writes, and to bound the queue.
    private static final int PIECES_AHEAD = 64;

    @Override
    public void onSubscribe(Flow.Subscription granted) {
      subscription = granted;
      granted.request(PIECES_AHEAD);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
      pieces.add(new Piece(buffers, null));
    }

    @Override
    public void onError(Throwable failure) {
      pieces.add(new Piece(null, failure));
    }

    @Override
    public void onComplete() {
      pieces.add(new Piece(null, null));
    }
  }
}
