/**
 * Finds the files of a model, in a folder or on a hub. Start with {@link HubModel}, which pins a
 * commit and decides, for each file, between the cache and the network.
 *
 * <ul>
 *   <li>{@link FileSource} is what {@code ModelFiles} reads from: a {@link LocalFolder} or a {@link
 *       HubModel}. {@link Names} checks every name before it becomes part of a path or an address.
 *   <li>{@link ModelCache} is the layout on disk that Python's client shares, and {@link FileTree}
 *       its list of a commit's files. {@link OfflineRules} says which files a partial cache may
 *       lack.
 *   <li>{@link HubApi} has the hub's requests. It sends them through a {@link HubConnection}, which
 *       handles redirects, the token and timeouts, with {@link Proxies} and {@link Retries}. A
 *       {@link HubException} words each failure.
 *   <li>{@link Download} resumes and verifies one file under a {@link BlobLock}, and reports to a
 *       {@link ProgressListener} such as {@link ConsoleProgress}.
 *   <li>{@link ModelFolder} replaces and reads a saved model as a whole.
 *   <li>{@link HubSettings} reads the environment.
 * </ul>
 *
 * <p>A task that reads a new file needs no change here. If the file is optional, add it to {@link
 * OfflineRules}, so that a cache without it still loads offline.
 */
@NullMarked
package dev.cortado.models.internal.hub;

import org.jspecify.annotations.NullMarked;
