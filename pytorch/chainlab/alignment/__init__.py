"""Aligns a recording of any length with a transcript that may be wrong in places.

1. `scores`: the network scores the audio, a piece at a time. So does a loop of any phones, which
   stands for speech that the transcript lacks.
2. `anchors`: the audio is recognised with a bigram of the transcript. Where several words in a row
   agree with the transcript, both are cut.
3. `stretch`: between two cuts the words are forced, but a word may be skipped, and the loop may
   take any speech.
4. `edges`: boundaries move from the network's frames to where the sound changes.
"""
