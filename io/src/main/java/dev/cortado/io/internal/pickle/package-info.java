/**
 * Reads the pickles that {@code torch.save} writes, as data. Start with {@link Unpickler}.
 *
 * <p>A pickle is a program for a stack machine, which may name any Python function and call it.
 * {@link Unpickler} runs the instructions that build containers and numbers, into the types of
 * {@link Pickled}. A name or a call goes to {@link TorchGlobals}, whose allow-list describes a
 * tensor or a container in its place, and refuses all else. No class is ever loaded by a name in a
 * file.
 *
 * <p>To allow another name, add it to {@link TorchGlobals}, and a value that needs it to the tests'
 * {@code write_pytorch_files.py}.
 */
@NullMarked
package dev.cortado.io.internal.pickle;

import org.jspecify.annotations.NullMarked;
