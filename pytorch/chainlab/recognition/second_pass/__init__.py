"""A second pass for a chain model on Whisper's encoder, by Whisper's own decoder.

1. `proposal`: the decoder writes out the utterance, from the frames that the first pass used. The
   first pass's words are its draft, so that it checks many tokens in one step.
2. `comparison`: the two are compared. Where they differ, each version is scored by the chain
   network, by the n-gram LM and by the decoder.
3. `weights`: a linear rule, tuned on dev, settles each dispute, and another gives each word's
   confidence.
4. `verdict`: the chain network aligns the words that won, so that each has its time. Text that
   nobody said has no sounds to be aligned with, and so loses.
"""
