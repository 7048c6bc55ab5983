# shellcheck shell=bash
# shellcheck disable=SC2034  # for the steps' --owns
# The names of the files in each kind of directory, as patterns in which # is a number.

logs='log/*.log'
data_files=(wav.scp text segments spk2utt utt2{spk,dur,uniq,text_origin,audio_origin} skipped.txt)
dict_files=({lexicon,silence_phones,nonsilence_phones,optional_silence,extra_questions}.txt)
phone_files=(
  phones/{silence,nonsilence,context_indep,optional_silence,disambig}.{txt,int,csl}
  phones/{sets,roots,extra_questions,word_boundary,align_lexicon}.{txt,int}
  phones/wdisambig{.txt,_phones.int,_words.int}
)
lang_files=({L,L_disambig}.{fst,txt} G.fst {words,phones}.txt oov.{int,txt} topo "${phone_files[@]}")
corpus_files=(
  "${data_files[@]/#/train/}" "${data_files[@]/#/dev/}" "${data_files[@]/#/test/}"
  lexicon.txt lexicon_source lm.arpa text_rules.json left_out.txt
)
gmm_files=(final.{mdl,alimdl,mat} tree {cmvn,splice,delta}_opts)
training_files=(
  epoch-\#{,-interrupted}{.pt,-info} step-\#.pt {best_model,final,averaged}.pt best-epoch-info
  config.yaml .egs-index '.index/cegs.#.ark.npz' 'tensorboard/events.out.tfevents.*' log/train{,_job}.\#.log
)
draft_files=(
  network.{pt,py,onnx,weights} tree 0.trans_mdl mfcc.conf global_cmvn.stats
  graph/{HCLG.{arrays,fst},words.txt} "${phone_files[@]/#/graph/}" lm/{graph,rescoring}.lm
  "${lang_files[@]/#/lang/}" lang/{G.carpa,lexicon.txt.gz,L_disambig.fst.xz}
  encoder/{encoder.json,network.{onnx,weights}}
  ivector/{final.{ie,dubm,mat},global_cmvn.stats,{splice,online_cmvn}.conf}
)
results_of_training=(model frozen tuned draft draft_dev 'decode_*' 'first_pass_*' 'scores_*' report.html)
score_files=(
  {w,c,u}er{,_greedy,_#_#.#} first_pass_wer hyp.txt scoring_kaldi/{best_{wer,cer,uer,point},metric}
  scoring_kaldi/{{w,c,u}er_details/{interval,per_spk,per_utt},penalty_#.#/#.{txt,int},split,"$logs"}
)
