/**
 * The ONNX file format, with no knowledge of tracing or of what operators compute.
 *
 * <p>Start at {@link OnnxFile}, which holds a model's messages. {@link ModelDecoder} and {@link
 * FieldDecoder} read them in one pass that skips the weights, and note each tensor's place in a
 * {@link StoredTensor}. {@link TensorValues} later streams a tensor into an array, from the model
 * or from its {@link ExternalFiles}. {@link GraphMessage} encodes a model, and {@link
 * ModelRewriter} copies one with new weights.
 *
 * <p>To use another field, add its number to {@link OnnxSchema} under its name in {@code
 * onnx.proto}, and a case to the decoder of its message.
 */
@NullMarked
package dev.cortado.io.internal.onnx.proto;

import org.jspecify.annotations.NullMarked;
